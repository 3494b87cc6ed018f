#include "io/hdf5/handle.hpp"

#include "io/failure.hpp"

namespace kith::io::hdf5 {
namespace {

std::recursive_mutex library_mutex;

} // namespace

Handle::~Handle() {
  if (id_ >= 0) {
    std::lock_guard<std::recursive_mutex> const lock(library_mutex);
    H5Idec_ref(id_);
  }
}

Session::Session(std::string path, std::string action)
    : lock_(library_mutex), path_(std::move(path)), action_(std::move(action)) {
  H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Session::~Session() {
  H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_);
}

Handle Session::unlocked() const {
  Handle access = own(H5Pcreate(H5P_FILE_ACCESS));
  check(H5Pset_file_locking(access, false, true));
  return access;
}

void Session::fail_with_cause() const {
  // The innermost error is the cause, except that a missing filter ends in the search for it.
  auto const keep_first = [](unsigned /*depth*/, H5E_error2_t const* error, void* data) -> herr_t {
    auto& cause = *static_cast<std::string*>(data);
    if (cause.empty() && error->desc != nullptr && error->maj_num != H5E_PLUGIN) {
      cause = error->desc;
    }
    return 0;
  };
  std::string cause;
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause);
  fail(path_, "HDF5 cannot {}: {}.", action_, cause.substr(0, cause.find('\n')));
}

} // namespace kith::io::hdf5
