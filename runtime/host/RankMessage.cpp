//===- RankMessage.cpp - Taint in a form that can be sent -----------------===//

#include "runtime/host/RankMessage.h"

namespace gputaint {
namespace {

/// Every message starts with this. Change its digit when the format changes.
constexpr std::string_view Version = "gtm1";

void put(std::string &Text, uint64_t Number) {
  for (; Number >= 0x80; Number >>= 7)
    Text += char(Number | 0x80);
  Text += char(Number);
}

/// Takes values off the front of a message. After the first one that is missing
/// or out of range, it has failed, and returns only zeros.
struct Reader {
  uint64_t number(uint64_t Max = UINT64_MAX) {
    uint64_t Value = 0;
    for (unsigned Shift = 0; !HasFailed && Shift < 64 && !Rest.empty();
         Shift += 7) {
      auto Byte = uint8_t(Rest.front());
      Rest.remove_prefix(1);
      Value |= uint64_t(Byte & 0x7f) << Shift;
      if (Value > Max || (Shift == 63 && Byte > 1))
        break;
      if (Byte < 0x80)
        return Value;
    }
    HasFailed = true;
    return 0;
  }

  /// Reads the length of a list. Each element takes at least a byte, so a false
  /// length cannot make the caller allocate much.
  uint64_t length() {
    uint64_t Length = number();
    HasFailed |= Length > Rest.size();
    return HasFailed ? 0 : Length;
  }

  uint32_t indexBelow(size_t Count) {
    HasFailed |= Count == 0;
    return number(Count - 1);
  }

  std::string name() {
    uint64_t Length = length();
    std::string Name(Rest.substr(0, Length));
    Rest.remove_prefix(Length);
    return Name;
  }

  std::string_view Rest;
  bool HasFailed = false;
};

} // namespace

uint64_t portableHash(std::string_view Bytes) {
  uint64_t Hash = 0xcbf29ce484222325;
  for (char Byte : Bytes)
    Hash = (Hash ^ uint8_t(Byte)) * 0x100000001b3;
  return Hash;
}

std::string TaintMessage::encode() const {
  std::string Text(Version);
  put(Text, Size);
  put(Text, Secrets.size());
  for (const auto &[Name, Sent] : Secrets) {
    put(Text, Name.size());
    Text += Name;
    put(Text, Sent.Token);
    put(Text, Sent.Number);
    put(Text, Sent.Rank ? *Sent.Rank + 1 : 0);
  }
  put(Text, Mixes.size());
  for (const Mix &Each : Mixes) {
    put(Text, Each.IsForeignToAll);
    put(Text, Each.Members.size());
    for (uint32_t Member : Each.Members)
      put(Text, Member);
  }
  put(Text, Runs.size());
  for (uint64_t End = 0; const Run &Each : Runs) {
    put(Text, Each.Bytes.Begin - End);
    put(Text, Each.Bytes.End - Each.Bytes.Begin);
    put(Text, Each.Holds);
    End = Each.Bytes.End;
  }
  put(Text, portableHash(Text));
  return Text;
}

std::optional<TaintMessage> TaintMessage::decode(std::string_view Text) {
  if (!Text.starts_with(Version))
    return std::nullopt;
  Reader In{Text.substr(Version.size())};
  TaintMessage M;
  M.Size = In.number();
  for (uint64_t Left = In.length(); Left != 0 && !In.HasFailed; --Left) {
    auto &[Name, Sent] = M.Secrets.emplace_back();
    Name = In.name();
    Sent.Token = In.number();
    Sent.Number = In.number(UINT32_MAX);
    if (uint32_t RankPlusOne = In.number(UINT32_MAX))
      Sent.Rank = RankPlusOne - 1;
  }
  for (uint64_t Left = In.length(); Left != 0 && !In.HasFailed; --Left) {
    Mix &New = M.Mixes.emplace_back();
    New.IsForeignToAll = In.number(1) != 0;
    New.Members.resize(In.length());
    In.HasFailed |= New.Members.empty();
    for (uint32_t &Member : New.Members)
      Member = In.indexBelow(M.Secrets.size());
  }
  for (uint64_t Left = In.length(), End = 0; Left != 0 && !In.HasFailed;
       --Left) {
    uint64_t Begin = End + In.number(M.Size - End);
    End = Begin + In.number(M.Size - Begin);
    M.Runs.push_back({{Begin, End}, In.indexBelow(M.Mixes.size())});
  }
  uint64_t Hash = portableHash(Text.substr(0, Text.size() - In.Rest.size()));
  if (In.number() != Hash || In.HasFailed || !In.Rest.empty())
    return std::nullopt;
  return M;
}

} // namespace gputaint
