#pragma once

#include <nanobind/nanobind.h>

#include <unistd.h>

namespace kith::python {

namespace nb = nanobind;

void bind_array(nb::module_& module);
void bind_searcher(nb::module_& module);
void bind_learning(nb::module_& module);
void bind_rows(nb::module_& module);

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

  /// Runs `work` with the GIL, and then Python's signal handlers. Throws what they raise.
  template <class Work>
  void with_gil(Work const& work) {
    struct Release {
      PyThreadState*& thread;
      ~Release() { thread = PyEval_SaveThread(); }
    };
    resume(thread_);
    Release const release{thread_};
    work();
    if (PyErr_CheckSignals() != 0) {
      throw nb::python_error();
    }
  }

private:
  PyThreadState* thread_ = PyEval_SaveThread();
};

} // namespace kith::python
