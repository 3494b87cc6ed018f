#include "program.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <fstream>
#include <sstream>

namespace kith::test {
namespace {

namespace fs = std::filesystem;

/// The values of a version 1 .npy file.
template <class T>
std::vector<T> npy_values(std::string const& bytes) {
  std::size_t const start = bytes.find('\n', 10) + 1;
  std::vector<T> values((bytes.size() - start) / sizeof(T));
  std::copy(bytes.begin() + static_cast<std::ptrdiff_t>(start), bytes.end(),
            reinterpret_cast<char*>(values.data()));
  return values;
}

} // namespace

Program::Program() {
  std::string name = (fs::temp_directory_path() / "kith-test-XXXXXX").string();
  folder = fs::path(mkdtemp(name.data())) / "work";
  fs::create_directory(folder);
}

Program::~Program() {
  fs::remove_all(folder.parent_path());
}

std::string Program::launcher() {
  char const* const name = std::getenv("KITH_MPIEXEC");
  return name != nullptr ? name : "mpiexec";
}

std::string Program::command(std::string const& arguments, int ranks) {
  return fmt::format("{}'{}' {}", ranks > 0 ? fmt::format("{} -n {} ", launcher(), ranks) : "",
                     (fs::read_symlink("/proc/self/exe").parent_path() / "kith").string(),
                     arguments);
}

int Program::start(std::string const& line) const {
  std::array<std::string, 3> words{
      "sh", "-c",
      fmt::format("cd '{}'; exec </dev/null >../out 2>../err; {}", folder.string(), line)};
  std::array<char*, 4> argv{words[0].data(), words[1].data(), words[2].data(), nullptr};
  pid_t process = 0;
  if (posix_spawnp(&process, "sh", nullptr, nullptr, argv.data(), environ) != 0) {
    throw std::runtime_error("cannot start a shell");
  }
  return process;
}

Outcome Program::wait(int process) const {
  int status = 0;
  waitpid(process, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read("../out"),
          read("../err")};
}

std::string Program::succeed(std::string const& arguments, int ranks) const {
  Outcome const outcome = run(arguments, ranks);
  EXPECT_EQ(outcome.status, 0) << command(arguments, ranks) << '\n' << outcome.err;
  return outcome.out;
}

void Program::write(std::string const& name, std::string const& bytes) const {
  std::ofstream(folder / name, std::ios::binary) << bytes;
}

void Program::write_npy(std::string const& name, PointSet const& points) const {
  constexpr std::array types{"<f2", "<f4", "<f8", "|i1", "|u1"};
  std::string const header = fmt::format(
      "{{'descr': '{}', 'fortran_order': False, 'shape': ({}, {}), }}",
      types.at(static_cast<std::size_t>(points.type())), points.rows(), points.columns());
  write(name, std::string("\x93NUMPY\x01\x00\x76\x00", 10) + fmt::format("{:<117}\n", header) +
                  std::string(reinterpret_cast<char const*>(points.bytes().data()),
                              points.bytes().size()));
}

std::string Program::read(std::string const& name) const {
  std::ostringstream bytes;
  bytes << std::ifstream(folder / name, std::ios::binary).rdbuf();
  return bytes.str();
}

nlohmann::json Program::read_json(std::string const& name) const {
  return nlohmann::json::parse(read(name));
}

Answer Program::read_answer(std::string const& indices, std::string const& distances,
                            std::int64_t k) const {
  std::string const bytes = read(distances);
  Answer answer{k, npy_values<std::int64_t>(read(indices)), {}, bytes.find("'<f4'") < 64};
  if (answer.float32) {
    std::vector<float> const narrow = npy_values<float>(bytes);
    answer.distances.assign(narrow.begin(), narrow.end());
  } else {
    answer.distances = npy_values<double>(bytes);
  }
  return answer;
}

std::set<std::string> Program::files() const {
  std::set<std::string> names;
  for (auto const& entry : fs::directory_iterator(folder)) {
    names.insert(entry.path().filename().string());
  }
  return names;
}

::testing::AssertionResult holds(std::string const& text, std::string const& wanted) {
  return ::testing::AssertionResult(text.find(wanted) != std::string::npos) << text;
}

::testing::AssertionResult failed(Outcome const& outcome, int status, std::string const& wanted) {
  std::vector<std::string> errors;
  std::istringstream lines(outcome.err);
  for (std::string line; std::getline(lines, line);) {
    if (line.rfind("kith: ", 0) == 0 && line.rfind("kith: note: ", 0) != 0) {
      errors.push_back(line);
    }
  }
  return ::testing::AssertionResult(outcome.status == status && errors.size() == 1 &&
                                    holds(errors.front(), wanted))
         << "status " << outcome.status << '\n'
         << outcome.err;
}

} // namespace kith::test
