// Preloaded into the program, this adds a line to the file $KITH_WRITE_LOG for each pwrite():
// process, file, offset and count. An fdatasync() is a line with the count -1.

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>

namespace {

void record(int descriptor, long offset, long count) {
  char const* const path = std::getenv("KITH_WRITE_LOG");
  if (path == nullptr) {
    return;
  }
  std::error_code ignored;
  auto const file =
      std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), ignored);
  int const log = open(path, O_WRONLY | O_APPEND | O_CREAT, 0600);
  dprintf(log, "%d %s %ld %ld\n", getpid(), file.filename().c_str(), offset, count);
  close(log);
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
extern "C" ssize_t pwrite(int descriptor, void const* bytes, size_t count, off_t offset) {
  record(descriptor, offset, static_cast<long>(count));
  return syscall(SYS_pwrite64, descriptor, bytes, count, offset);
}

extern "C" int fdatasync(int descriptor) {
  record(descriptor, 0, -1);
  return static_cast<int>(syscall(SYS_fdatasync, descriptor));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
