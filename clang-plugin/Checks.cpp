//===- Checks.cpp - Diagnoses misuse of the attributes --------------------===//

#include "clang-plugin/Checks.h"

#include "common/abi/Annotations.h"

#include "clang/AST/ASTLambda.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/ExprCXX.h"

using namespace clang;

namespace gputaint {
namespace {

const AnnotateAttr *find(const Decl &D, StringRef Annotation) {
  for (const AnnotateAttr *Each : D.specific_attrs<AnnotateAttr>())
    if (Each->getAnnotation().split(':').first == Annotation)
      return Each;
  return nullptr;
}

/// Whether \p F can run on the device. A lambda can without saying so. So can a
/// constexpr function, to which clang adds the attribute itself.
bool runsOnDevice(const FunctionDecl &F) {
  return F.hasAttr<CUDADeviceAttr>() || F.hasAttr<CUDAGlobalAttr>() ||
         (isLambdaCallOperator(&F) && !F.hasAttr<CUDAHostAttr>());
}

class Checker final : public ASTConsumer, DynamicRecursiveASTVisitor {
public:
  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    for (Decl *D : Group)
      if (D->getLangOpts().CUDA &&
          (SawAttribute || D->getASTContext().getExternalSource()))
        TraverseDecl(D);
    return true;
  }

  void HandleCXXStaticMemberVarInstantiation(VarDecl *Variable) override {
    VisitVarDecl(Variable);
  }

  bool VisitLambdaExpr(LambdaExpr *Lambda) override {
    return VisitFunctionDecl(Lambda->getCallOperator());
  }

  bool VisitFunctionDecl(FunctionDecl *F) override {
    if (const AnnotateAttr *Declassify = find(*F, annotation::Declassify);
        Declassify && (!runsOnDevice(*F) || F->hasAttr<CUDAGlobalAttr>()))
      complain(*F, *Declassify,
               "'gputaint::declassify' applies only to device functions, and "
               "%0 is not one");
    for (const ParmVarDecl *Parameter : F->parameters())
      checkParameter(*Parameter, *F);
    return true;
  }

  void checkParameter(const ParmVarDecl &Parameter, const FunctionDecl &F) {
    const AnnotateAttr *Sink = find(Parameter, annotation::Sink),
                       *Secret = find(Parameter, annotation::Secret);
    if (!Sink && !Secret)
      return;
    if (!runsOnDevice(F))
      return complain(F, *(Sink ? Sink : Secret),
                      "%0 is a host function, whose computation is not "
                      "tracked; use gputaint_mark or gputaint_forbid");
    // Clang may emit a definition as soon as it has read it, so an attribute on
    // a later declaration would come too late.
    if (const FunctionDecl *Body = F.getDefinition(); Body && Body != &F)
      for (auto [Written, Annotation] : {std::pair(Sink, annotation::Sink),
                                         std::pair(Secret, annotation::Secret)})
        if (Written &&
            !find(*Body->getParamDecl(Parameter.getFunctionScopeIndex()),
                  Annotation))
          complain(F, *Written,
                   "the attribute comes after the definition of %0, and so "
                   "would have no effect");
    QualType Type = Parameter.getType();
    if (!Sink || Type->isDependentType())
      return;
    if (!Type->isPointerOrReferenceType() ||
        Type->getPointeeType()->isFunctionType())
      complain(Parameter, *Sink,
               "'gputaint::sink' applies only to pointer parameters, and %0 is "
               "not one");
    else if (Type->getPointeeType().isConstQualified())
      complain(
          Parameter, *Sink,
          "%0 points to const, so nothing can be stored through this sink");
  }

  bool VisitVarDecl(VarDecl *Variable) override {
    const AnnotateAttr *Secret = isa<ParmVarDecl>(Variable)
                                     ? nullptr
                                     : find(*Variable, annotation::Secret);
    if (!Secret || Variable->getType()->isDependentType())
      return true;
    const auto *Owner = Variable->isStaticLocal()
                            ? dyn_cast<FunctionDecl>(Variable->getDeclContext())
                            : nullptr;
    bool OnDevice = Variable->hasAttr<CUDADeviceAttr>() ||
                    Variable->hasAttr<CUDAConstantAttr>() ||
                    (Owner && runsOnDevice(*Owner));
    QualType Type = Variable->getType();
    bool IsConstant = Variable->hasInit() &&
                      Type.isConstant(Variable->getASTContext()) &&
                      !Type.isVolatileQualified();
    if (Variable->isConstexpr() || (IsConstant && Type->isScalarType()))
      complain(*Variable, *Secret,
               "the compiler folds the value of the constant %0 into the code "
               "that uses it, where it is not tracked; make it neither const "
               "nor constexpr");
    else if (!OnDevice || Variable->hasAttr<CUDASharedAttr>() ||
             Variable->hasAttr<HIPManagedAttr>())
      complain(
          *Variable, *Secret,
          "'gputaint::secret' applies only to device and constant variables, "
          "and %0 is not one; use gputaint_mark or gputaint::secret()");
    else if (IsConstant && !Variable->isWeak())
      // Clang folds a condition on an element of a const array into the code,
      // where it would not be tracked. It does not if the array is weak. This
      // can go if clang stops folding variables that the host can overwrite.
      Variable->addAttr(WeakAttr::CreateImplicit(Variable->getASTContext()));
    return true;
  }

  template <unsigned N>
  void complain(const NamedDecl &About, const AnnotateAttr &Written,
                const char (&Format)[N]) {
    if (Reported.insert(Written.getLocation()).second)
      reportError(About.getASTContext(), Written.getLocation(), Format)
          << &About;
  }

  llvm::DenseSet<SourceLocation> Reported;
};

} // namespace

std::unique_ptr<ASTConsumer> createChecker() {
  return std::make_unique<Checker>();
}

} // namespace gputaint
