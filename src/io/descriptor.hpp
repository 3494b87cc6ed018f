#pragma once

#include <unistd.h>

namespace kith::io {

/// Owns a POSIX file descriptor, or a negative number.
class Descriptor {
public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  ~Descriptor() { reset(-1); }
  Descriptor(Descriptor const&) = delete;
  Descriptor& operator=(Descriptor const&) = delete;

  int get() const { return number_; }

  void reset(int number) {
    if (number_ >= 0) {
      ::close(number_);
    }
    number_ = number;
  }

private:
  int number_ = -1;
};

} // namespace kith::io
