#pragma once

#include <hdf5.h>

#include <mutex>
#include <string>
#include <utility>

namespace kith::io::hdf5 {

/// Owns an HDF5 identifier of any kind.
class Handle {
public:
  explicit Handle(hid_t id) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  Handle& operator=(Handle&&) = delete;
  ~Handle();

  operator hid_t() const { return id_; } // NOLINT(google-explicit-constructor)
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

private:
  hid_t id_;
};

/// While it lives, no other thread calls HDF5, which is seldom built thread-safe. HDF5 prints no
/// errors, and check() turns them into messages about one file.
class Session {
public:
  Session(std::string path, std::string action);
  ~Session();
  Session(Session const&) = delete;
  Session& operator=(Session const&) = delete;

  template <class Result>
  Result check(Result result) const {
    if (result < 0) {
      fail_with_cause();
    }
    return result;
  }
  Handle own(hid_t id) const { return Handle(check(id)); }

  /// Properties for opening a file without a lock, which some parallel file systems lack.
  Handle unlocked() const;

private:
  [[noreturn]] void fail_with_cause() const;

  std::lock_guard<std::recursive_mutex> lock_;
  std::string path_;
  std::string action_;
  H5E_auto2_t printer_ = nullptr;
  void* printer_data_ = nullptr;
};

} // namespace kith::io::hdf5
