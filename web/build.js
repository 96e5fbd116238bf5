// Bundles the console into the folder that is named, or dist/.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const outdir = process.argv[2] ?? "dist";
const bundled = ["cytoscape", "@fontsource-variable/inter"];
const banner = "/*! The licences of what is bundled here are in licenses.txt. */";

await build({
  entryPoints: [
    { in: "src/main.ts", out: "console" },
    { in: "src/styles/main.css", out: "console" },
  ],
  outdir,
  bundle: true,
  minify: true,
  target: "es2022",
  loader: { ".woff2": "file" },
  assetNames: "[name]",
  banner: { js: banner, css: banner },
  legalComments: "eof",
  logLevel: "warning",
});
cpSync("static", outdir, { recursive: true });
const notices = bundled.map((name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}`);
writeFileSync(`${outdir}/licenses.txt`, notices.join(`\n${"-".repeat(80)}\n\n`));
