#pragma once

#include <nanobind/nanobind.h>

#include <unistd.h>

namespace kith::python {

namespace nb = nanobind;

void bind_array(nb::module_& module);
void bind_searcher(nb::module_& module);
void bind_learning(nb::module_& module);

/// Takes the GIL back. At exit, Python before 3.14 ends a daemon thread here by unwinding its
/// stack, which would abort the process in a destructor. Such a thread sleeps instead.
inline void resume(PyThreadState* thread) noexcept {
  try {
    PyEval_RestoreThread(thread);
  } catch (...) {
    for (;;) {
      pause();
    }
  }
}

/// Lets other Python threads run for as long as it lives.
class WithoutGil {
public:
  WithoutGil() = default;
  WithoutGil(WithoutGil const&) = delete;
  WithoutGil& operator=(WithoutGil const&) = delete;
  ~WithoutGil() { resume(thread_); }

  /// Runs Python's signal handlers, and throws what they raise.
  void check_signals() {
    resume(thread_);
    if (PyErr_CheckSignals() != 0) {
      nb::python_error error;
      thread_ = PyEval_SaveThread();
      throw std::move(error); // NOLINT(misc-throw-by-value-catch-by-reference)
    }
    thread_ = PyEval_SaveThread();
  }

private:
  PyThreadState* thread_ = PyEval_SaveThread();
};

} // namespace kith::python
