// The harness that every workload uses.
//
// By default a workload checks itself. It runs its kernels on seeded random
// input, with one element secret. Its CPU reference computes on Shadowed
// values, which carry a taint flag by the rules of docs/taint-rules.md. So the
// reference gives both the expected result and the expected taint, without any
// of gputaint's code.
//
// If BENCH_SECRETS is set, the workload times its launches and exits instead.
// The variable says what is secret: `all` of the input, `some` of it (1%),
// `none`, or only an `other` buffer that the kernels do not read.

#ifndef GPUTAINT_BENCH_WORKLOAD_H
#define GPUTAINT_BENCH_WORKLOAD_H

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define GPU(Name) hip##Name
#else
#define GPU(Name) cuda##Name
#endif

#include <gputaint.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <string>
#include <vector>

inline void must(GPU(Error_t) Error) {
  if (Error != GPU(Success)) {
    std::fprintf(stderr, "GPU error: %s\n", GPU(GetErrorString)(Error));
    std::exit(1);
  }
}

inline unsigned blocksFor(size_t Items, unsigned PerBlock) {
  return (Items + PerBlock - 1) / PerBlock;
}

struct SizeArgument {
  const char *Name;
  int *Value;
};

/// Reads the optional size arguments, each from 1 to 2^28.
inline void parseSizes(int Count, char **Values,
                       std::initializer_list<SizeArgument> Sizes) {
  bool Valid = size_t(Count - 1) <= Sizes.size();
  for (int I = 1; Valid && I < Count; ++I) {
    char *End = nullptr;
    long Number = std::strtol(Values[I], &End, 10);
    Valid = !*End && Number >= 1 && Number <= 1 << 28;
    if (Valid)
      *Sizes.begin()[I - 1].Value = int(Number);
  }
  if (Valid)
    return;
  std::fprintf(stderr, "usage: %s", Values[0]);
  for (const SizeArgument &Size : Sizes)
    std::fprintf(stderr, " [%s]", Size.Name);
  std::fprintf(stderr, "\nEach is a number from 1 to 2^28.\n");
  std::exit(2);
}

/// Returns the product of \p Dimensions. It exits if that is too large for an
/// `int`, with which the kernels index.
inline size_t elementCount(std::initializer_list<int> Dimensions) {
  double Count = 1;
  for (int Dimension : Dimensions)
    Count *= Dimension;
  if (Count > INT32_MAX) {
    std::fprintf(stderr, "a buffer may have at most 2^31 - 1 elements\n");
    std::exit(2);
  }
  return size_t(Count);
}

/// A value of the CPU reference, together with whether it depends on a secret.
template <typename T> struct Shadowed {
  Shadowed(T Value = T(), bool Secret = false) : Value(Value), Secret(Secret) {}

  friend Shadowed operator+(Shadowed A, Shadowed B) {
    return {T(A.Value + B.Value), A.Secret || B.Secret};
  }
  friend Shadowed operator*(Shadowed A, Shadowed B) {
    return {T(A.Value * B.Value), A.Secret || B.Secret};
  }

  T Value;
  bool Secret;
};
template <typename T> using Data = std::vector<Shadowed<T>>;

template <typename T>
Data<T> randomData(size_t Count, double Low, double High) {
  static uint64_t State = 1;
  Data<T> Result(Count);
  for (Shadowed<T> &Element : Result) {
    State = (State * 6364136223846793005U) + 1442695040888963407U;
    Element.Value =
        T(Low + ((High - Low) * std::ldexp(double(State >> 40), -24)));
  }
  return Result;
}

/// Returns BENCH_SECRETS, which is empty when the workload checks itself.
inline std::string benchSecrets() {
  const char *Text = std::getenv("BENCH_SECRETS");
  return Text ? Text : "";
}

/// Marks an input of \p Count elements, of \p Element bytes each, as
/// BENCH_SECRETS asks.
inline void markForBench(void *Start, size_t Count, size_t Element) {
  constexpr size_t Period = 1 << 14;
  if (benchSecrets() == "all")
    gputaint_mark(Start, Count * Element, "input");
  if (void *Other = nullptr; benchSecrets() == "other") {
    must(GPU(Malloc)(&Other, 1));
    gputaint_mark(Other, 1, "other");
  }
  if (benchSecrets() != "some")
    return;
  // Marking each element would be slow for a large input. So mark a random 1%
  // of the first period, and copy that taint to the other periods.
  Data<double> Odds = randomData<double>(std::min(Count, Period), 0, 100);
  for (size_t I = 0; I < Odds.size(); ++I)
    if (Odds[I].Value < 1)
      gputaint_mark(static_cast<char *>(Start) + (I * Element), Element,
                    "input");
  gputaint_view To{Start, Period, Element,        Element,
                   1,     0,      Count / Period, Period * Element},
      From = To;
  From.layer_pitch = 0;
  if (To.layers > 1)
    gputaint_flow(&To, &From, nullptr);
}

/// Calls \p Launch once. If BENCH_SECRETS is set, it then calls it
/// BENCH_REPEATS more times, prints the milliseconds of each call, and exits.
/// Only the first call changes the output's taint.
template <typename Fn> void launchOrMeasure(Fn Launch) {
  if (benchSecrets().empty())
    return Launch();
  const char *Repeats = std::getenv("BENCH_REPEATS");
  GPU(Event_t) Start = nullptr, End = nullptr;
  must(GPU(EventCreate)(&Start));
  must(GPU(EventCreate)(&End));
  for (long Left = Repeats ? std::strtol(Repeats, nullptr, 10) : 0; Left >= 0;
       --Left) {
    float Milliseconds = 0;
    must(GPU(DeviceSynchronize)());
    std::puts("begin");
    must(GPU(EventRecord)(Start, nullptr));
    Launch();
    must(GPU(GetLastError)());
    must(GPU(EventRecord)(End, nullptr));
    must(GPU(EventSynchronize)(End));
    must(GPU(EventElapsedTime)(&Milliseconds, Start, End));
    std::printf("milliseconds %g\n", Milliseconds);
  }
  std::exit(0);
}

/// An array in device memory.
template <typename T> class Buffer {
public:
  /// Uploads \p Contents, and marks the elements that are secret in it.
  explicit Buffer(const Data<T> &Contents, bool IsInput = true)
      : Count(Contents.size()) {
    std::vector<T> Values(Count);
    for (size_t I = 0; I < Count; ++I)
      Values[I] = Contents[I].Value;
    must(GPU(Malloc)(&Pointer, Count * sizeof(T)));
    must(GPU(Memcpy)(Pointer, Values.data(), Count * sizeof(T),
                     GPU(MemcpyHostToDevice)));
    for (size_t I = 0; I < Count; ++I)
      if (Contents[I].Secret && benchSecrets().empty())
        gputaint_mark(Pointer + I, sizeof(T), "input");
    if (IsInput)
      markForBench(Pointer, Count, sizeof(T));
  }
  explicit Buffer(size_t Count) : Buffer(Data<T>(Count), false) {}
  Buffer(const Buffer &) = delete;
  Buffer &operator=(const Buffer &) = delete;
  ~Buffer() { must(GPU(Free)(Pointer)); }

  T *get() const { return Pointer; }

  /// Prints a hash of the contents, and returns whether they and their taint
  /// are as expected. \p Tolerance is relative for values above 1, and absolute
  /// for smaller ones.
  bool check(const char *Name, const Data<T> &Expected,
             double Tolerance = 0) const {
    must(GPU(GetLastError)());
    size_t Bytes = Count * sizeof(T), Wrong = 0, WrongTaint = 0, Tainted = 0;
    std::vector<T> Values(Count);
    std::vector<unsigned char> Taint(Bytes);
    gputaint_allow(Values.data(), Bytes);
    must(GPU(Memcpy)(Values.data(), Pointer, Bytes, GPU(MemcpyDeviceToHost)));
    gputaint_declassify(Values.data(), Bytes);
    bool Tracked =
        gputaint_query(Pointer, Bytes, Taint.data()) != GPUTAINT_INACTIVE;

    for (size_t I = 0; I < Count; ++I) {
      double Wanted = Expected[I].Value;
      Wrong += !(std::fabs(Values[I] - Wanted) <=
                 Tolerance * std::fmax(std::fabs(Wanted), 1.0));
    }
    uint32_t Hash = 2166136261U;
    for (size_t I = 0; I < Bytes; ++I) {
      Hash = (Hash ^ reinterpret_cast<unsigned char *>(Values.data())[I]) *
             16777619U;
      Tainted += Taint[I] != 0;
      WrongTaint +=
          Tracked && (Taint[I] != 0) != Expected[I / sizeof(T)].Secret;
    }
    std::printf("%s: hash %08x, %zu wrong values\n", Name, Hash, Wrong);
    if (Tracked)
      std::printf("%s: taint on %zu of %zu bytes, %zu wrong\n", Name, Tainted,
                  Bytes, WrongTaint);
    return Wrong == 0 && WrongTaint == 0;
  }

private:
  size_t Count;
  T *Pointer = nullptr;
};

#endif
