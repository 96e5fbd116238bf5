#include <fmt/core.h>

#include "http/console_files.hpp"
#include "http/routes.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace starflow::http {
namespace {

constexpr std::string_view kConsolePolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'";

constexpr std::string_view kNoConsolePage = R"(<!doctype html>
<html lang="en">
<meta name="color-scheme" content="light dark">
<title>Starflow</title>
<h1>This build has no console</h1>
<p>To get it, install Node.js 18.18 or later with npm, run <code>scripts/build</code> and restart the server.
The build must be able to download npm packages, and the CMake option <code>STARFLOW_CONSOLE</code> must be on.
<p>The HTTP API works without it.
)";

std::string_view console_media_type(std::string_view name) {
  if (name.ends_with(".html")) return "text/html; charset=utf-8";
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".svg")) return "image/svg+xml";
  if (name.ends_with(".woff2")) return "font/woff2";
  return "text/plain; charset=utf-8";
}

HttpResponse get_console_file(const Services& /*services*/, Call& call) {
  const std::string name = call.name.empty() ? "index.html" : call.name;
  std::string_view content = console_file(name);
  if (content.empty() && name == "index.html") content = kNoConsolePage;
  if (content.empty()) throw NotFound(fmt::format("the console has no file \"{}\"", printable(name)));
  return {.content_type = std::string(console_media_type(name)),
          .headers = {{"Content-Security-Policy", std::string(kConsolePolicy)},
                      {"X-Content-Type-Options", "nosniff"},
                      {"X-Frame-Options", "DENY"},
                      {"Referrer-Policy", "no-referrer"},
                      {"Cache-Control", "no-cache"}},
          .body = std::string(content)};
}

}  // namespace

void add_ui_routes(std::vector<Route>& routes) {
  routes.push_back({"GET", "/ui", "The web console", {}, "", "text/html", get_console_file, nullptr, true});
  routes.push_back(
      {"GET", "/ui/{file}", "A file of the web console", {}, "", "*/*", get_console_file, nullptr, true});
}

}  // namespace starflow::http
