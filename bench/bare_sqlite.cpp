// The baseline for the embedded back end: bench_sqlite DATABASE FILE ROWS_A_TRANSACTION
// Each line of FILE starts with {"_id": " and an id of 32 characters.
#include <sqlite3.h>

#include <cstdio>
#include <fstream>
#include <string>

int main(int argc, char** argv) {
  constexpr int kIdStart = 9;
  constexpr int kIdLength = 32;
  if (argc != 4) return 2;
  sqlite3* database = nullptr;
  sqlite3_stmt* insert = nullptr;
  const auto run = [&](const char* sql) {
    return sqlite3_exec(database, sql, nullptr, nullptr, nullptr) == SQLITE_OK;
  };
  bool fine =
      sqlite3_open(argv[1], &database) == SQLITE_OK &&
      run("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE documents(id TEXT UNIQUE, body "
          "TEXT); BEGIN") &&
      sqlite3_prepare_v2(database, "INSERT INTO documents VALUES(?, ?)", -1, &insert, nullptr) == SQLITE_OK;

  std::ifstream file(argv[2]);
  const long batch = std::stol(argv[3]);
  long rows = 0;
  for (std::string line; fine && std::getline(file, line);) {
    sqlite3_bind_text(insert, 1, line.data() + kIdStart, kIdLength, nullptr);
    sqlite3_bind_text(insert, 2, line.data(), static_cast<int>(line.size()), nullptr);
    fine = sqlite3_step(insert) == SQLITE_DONE && sqlite3_reset(insert) == SQLITE_OK &&
           (++rows % batch != 0 || run("COMMIT; BEGIN"));
  }
  fine = fine && rows > 0 && run("COMMIT");
  if (!fine) std::fprintf(stderr, "%s\n", sqlite3_errmsg(database));
  sqlite3_finalize(insert);
  sqlite3_close(database);
  return fine ? 0 : 1;
}
