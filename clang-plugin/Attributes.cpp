//===- Attributes.cpp - Parses the attributes -----------------------------===//
//
// Teaches clang the attributes gputaint::secret, gputaint::sink and
// gputaint::declassify. Each becomes one of clang's own annotations, which
// reaches the IR with the name of what was declared.
//
//===----------------------------------------------------------------------===//

#include "clang-plugin/Checks.h"
#include "common/abi/Annotations.h"

#include "clang/AST/Attr.h"
#include "clang/Sema/ParsedAttr.h"
#include "clang/Sema/Sema.h"

using namespace clang;

namespace gputaint {
namespace {

struct Kind {
  const char *Scoped, *Plain, *Annotation, *Subjects;
  bool (*AppliesTo)(const Decl &);
};

constexpr Kind Kinds[] = {
    {"gputaint::secret", "gputaint_secret", annotation::Secret,
     "parameters, and device and constant variables",
     [](const Decl &D) {
       return isa<ParmVarDecl>(D) ||
              (isa<VarDecl>(D) && cast<VarDecl>(D).hasGlobalStorage());
     }},
    {"gputaint::sink", "gputaint_sink", annotation::Sink, "pointer parameters",
     [](const Decl &D) { return isa<ParmVarDecl>(D); }},
    {"gputaint::declassify", "gputaint_declassify", annotation::Declassify,
     "device functions", [](const Decl &D) { return isa<FunctionDecl>(D); }},
};

/// The attribute in row \p Index of Kinds. It checks only the kind of
/// declaration. What depends on other attributes or on template arguments is
/// not known yet, and is left to Checks.cpp.
template <size_t Index> class Attribute final : public ParsedAttrInfo {
public:
  Attribute() {
    static constexpr Spelling Both[] = {{ParsedAttr::AS_CXX11, Row.Scoped},
                                        {ParsedAttr::AS_GNU, Row.Plain}};
    Spellings = Both;
  }

  bool diagAppertainsToDecl(Sema &S, const ParsedAttr &Written,
                            const Decl *D) const override {
    if (!Row.AppliesTo(*D))
      reportError(S.getASTContext(), Written.getLoc(),
                  "'%0' applies only to %1")
          << Row.Scoped << Row.Subjects;
    return Row.AppliesTo(*D);
  }

  bool diagAppertainsToStmt(Sema &S, const ParsedAttr &Written,
                            const Stmt *) const override {
    reportError(S.getASTContext(), Written.getLoc(), "'%0' applies only to %1")
        << Row.Scoped << Row.Subjects;
    return false;
  }

  AttrHandling handleDeclAttribute(Sema &S, Decl *D,
                                   const ParsedAttr &Written) const override {
    std::string Text = Row.Annotation;
    if (const auto *Variable = dyn_cast<VarDecl>(D))
      Text +=
          ":" + (isa<ParmVarDecl>(D) ? Variable->getNameAsString()
                                     : Variable->getQualifiedNameAsString());
    D->addAttr(
        AnnotateAttr::Create(S.Context, Text, nullptr, 0, Written.getRange()));
    SawAttribute = true;
    return AttributeApplied;
  }

private:
  static constexpr const Kind &Row = Kinds[Index];
};

ParsedAttrInfoRegistry::Add<Attribute<0>> Secret("gputaint-secret", "");
ParsedAttrInfoRegistry::Add<Attribute<1>> Sink("gputaint-sink", "");
ParsedAttrInfoRegistry::Add<Attribute<2>> Declassify("gputaint-declassify", "");

} // namespace
} // namespace gputaint
