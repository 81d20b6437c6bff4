//===- Python.cpp - The Python calls that led into the runtime ------------===//

#include "runtime/host/Python.h"

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <link.h>
#include <memory>
#include <span>
#include <thread>
#include <unistd.h>

// These functions of CPython are null in a process without it. All its objects
// are opaque here.
// NOLINTBEGIN(readability-identifier-naming): the names are CPython's.
#define FROM_PYTHON extern "C" __attribute__((weak, visibility("default")))
FROM_PYTHON int Py_IsInitialized();
FROM_PYTHON void Py_DecRef(void *Object);
FROM_PYTHON void *PyDict_GetItemString(void *Dictionary, const char *Key);
FROM_PYTHON void PyErr_Clear();
FROM_PYTHON void PyErr_Fetch(void **Type, void **Value, void **Traceback);
FROM_PYTHON void PyErr_Restore(void *Type, void *Value, void *Traceback);
FROM_PYTHON void *PyFrame_GetBack(void *Frame);
FROM_PYTHON void *PyFrame_GetCode(void *Frame);
FROM_PYTHON int PyFrame_GetLineNumber(void *Frame);
FROM_PYTHON int PyGC_Disable();
FROM_PYTHON int PyGC_Enable();
FROM_PYTHON int PyGILState_Ensure();
FROM_PYTHON void *PyGILState_GetThisThreadState();
FROM_PYTHON void PyGILState_Release(int Former);
FROM_PYTHON void *PyObject_GetAttrString(void *Object, const char *Name);
FROM_PYTHON void *PyThreadState_GetFrame(void *Thread);
FROM_PYTHON const char *PyUnicode_AsUTF8(void *Text);
// Python 3.13 gave the second of these the name of the first.
FROM_PYTHON void *PyThreadState_GetUnchecked();
FROM_PYTHON void *_PyThreadState_UncheckedGet();
// NOLINTEND(readability-identifier-naming)

namespace gputaint::python {

namespace {

/// Owns one reference to a Python object.
using Reference =
    std::unique_ptr<void, decltype([](void *Object) { Py_DecRef(Object); })>;

std::string textOf(void *Object) {
  const char *Text = Object ? PyUnicode_AsUTF8(Object) : nullptr;
  if (!Text)
    PyErr_Clear();
  return Text ? Text : "??";
}

Reference attribute(const Reference &Object, const char *Name) {
  return Reference(PyObject_GetAttrString(Object.get(), Name));
}

bool isInOwnPackage(const Reference &PythonFrame) {
  Reference Globals = attribute(PythonFrame, "f_globals");
  std::string Module = textOf(PyDict_GetItemString(Globals.get(), "__name__"));
  return Module == "gputaint" || Module.starts_with("gputaint.");
}

/// Reads the frames of \p Thread. The caller must hold the GIL.
Stack readFrames(void *Thread, size_t MaxDepth) {
  // The program may be handling an exception, which must survive. A garbage
  // collection could free tensors in the middle of the framework's allocator.
  void *Type = nullptr, *Value = nullptr, *Traceback = nullptr;
  PyErr_Fetch(&Type, &Value, &Traceback);
  bool WasCollecting = PyGC_Disable() != 0;
  Stack Frames;
  for (Reference Each(PyThreadState_GetFrame(Thread));
       Each && Frames.size() < MaxDepth;
       Each.reset(PyFrame_GetBack(Each.get()))) {
    if (isInOwnPackage(Each))
      continue;
    Reference Code(PyFrame_GetCode(Each.get()));
    Frames.push_back(
        {textOf(attribute(Code, "co_name").get()),
         textOf(attribute(Code, "co_filename").get()),
         uint64_t(std::max(PyFrame_GetLineNumber(Each.get()), 1))});
  }
  if (WasCollecting)
    PyGC_Enable();
  PyErr_Restore(Type, Value, Traceback);
  return Frames;
}

/// The thread that reads the frames of threads which do not hold the GIL.
class FrameReader {
public:
  /// Threads do not survive a fork, so a child gets a reader of its own.
  static FrameReader &get() {
    static constinit std::atomic<FrameReader *> Instance;
    FrameReader *Current = Instance;
    if (Current && Current->Process == getpid())
      return *Current;
    auto New = std::make_unique<FrameReader>();
    if (!Instance.compare_exchange_strong(Current, New.get()))
      return *Current;
    std::thread(&FrameReader::serve, New.get()).detach();
    return *New.release();
  }

  Stack read(void *Thread, size_t MaxDepth) {
    Request Question{Thread, MaxDepth};
    std::unique_lock Lock(Mutex);
    Requests.push_back(&Question);
    Changed.notify_all();
    if (!Changed.wait_for(Lock, Patience,
                          [&] { return Question.IsAnswered; })) {
      std::erase(Requests, &Question);
      Patience = std::max(Patience / 2, LeastPatience);
    }
    return std::move(Question.Frames);
  }

private:
  struct Request {
    void *Thread;
    size_t MaxDepth;
    Stack Frames{};
    bool IsAnswered = false;
  };

  [[noreturn]] void serve() {
    sigset_t All;
    sigfillset(&All);
    pthread_sigmask(SIG_BLOCK, &All, nullptr);
    while (true) {
      std::unique_lock Lock(Mutex);
      Changed.wait(Lock, [&] { return !Requests.empty(); });
      Lock.unlock();
      int Former = PyGILState_Ensure();
      // A thread whose request is still listed is still waiting, so its frames
      // cannot change.
      Lock.lock();
      for (Request *Each : Requests) {
        Each->Frames = readFrames(Each->Thread, Each->MaxDepth);
        Each->IsAnswered = true;
      }
      Requests.clear();
      Lock.unlock();
      PyGILState_Release(Former);
      Changed.notify_all();
    }
  }

  static constexpr std::chrono::milliseconds LeastPatience{20};

  const pid_t Process = getpid();
  std::mutex Mutex;
  std::condition_variable Changed;
  std::vector<Request *> Requests;
  /// How long a thread waits for its answer. It shrinks each time that none
  /// comes, so a program whose threads often block each other is not held up.
  std::chrono::milliseconds Patience{2000};
};

} // namespace

Stack callers(size_t MaxDepth) {
  // PyGC_Disable came with Python 3.10, which is the oldest that will do.
  if (!PyGC_Disable || !Py_IsInitialized())
    return {};
  void *Thread = PyGILState_GetThisThreadState();
  if (!Thread)
    return {};
  void *GilOwner = PyThreadState_GetUnchecked ? PyThreadState_GetUnchecked()
                                              : _PyThreadState_UncheckedGet();
  return Thread == GilOwner ? readFrames(Thread, MaxDepth)
                            : FrameReader::get().read(Thread, MaxDepth);
}

bool isInterpreterCode(void *Address) {
  // This is asked for every frame of every call, and dladdr() is far too slow
  // for that. So the bounds of the interpreter's code are looked up once.
  static constinit std::atomic<uintptr_t> Begin, End;
  auto TakeSegment = [](dl_phdr_info *Binary, size_t, void *) {
    auto Inside = reinterpret_cast<uintptr_t>(&Py_IsInitialized);
    for (const auto &Segment : std::span(Binary->dlpi_phdr, Binary->dlpi_phnum))
      if (uintptr_t Start = Binary->dlpi_addr + Segment.p_vaddr;
          Segment.p_type == PT_LOAD && Inside - Start < Segment.p_memsz) {
        Begin = Start;
        End = Start + Segment.p_memsz;
      }
    return 0;
  };
  if (End == 0)
    dl_iterate_phdr(TakeSegment, nullptr);
  auto Value = reinterpret_cast<uintptr_t>(Address);
  return Begin <= Value && Value < End;
}

} // namespace gputaint::python
