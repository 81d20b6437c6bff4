//===- ManagedVariables.cpp - Refuses host uses of __managed__ ------------===//

#include "clang-plugin/ManagedVariables.h"

#include "clang-plugin/Checks.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/ExprCXX.h"

using namespace clang;

namespace gputaint {
namespace {

/// Notes whether the file says `__managed__` at all. Few do, and the others
/// need not be searched.
class MacroWatcher final : public PPCallbacks {
public:
  explicit MacroWatcher(std::shared_ptr<bool> Seen) : Seen(std::move(Seen)) {}

  void MacroExpands(const Token &Name, const MacroDefinition & /*Definition*/,
                    SourceRange /*Place*/,
                    const MacroArgs * /*Arguments*/) override {
    *Seen |= Name.getIdentifierInfo()->isStr("__managed__");
  }

private:
  std::shared_ptr<bool> Seen;
};

bool isManaged(const ValueDecl &Variable) {
  const SourceManager &Sources = Variable.getASTContext().getSourceManager();
  return any_of(Variable.attrs(), [&](const Attr *A) {
    return A->getLocation().isMacroID() &&
           Lexer::getImmediateMacroName(A->getLocation(), Sources,
                                        Variable.getLangOpts()) ==
               "__managed__";
  });
}

class HostUseFinder final : public DynamicRecursiveASTVisitor {
public:
  HostUseFinder() { ShouldVisitTemplateInstantiations = true; }

  bool TraverseDecl(Decl *D) override {
    // A template's own body is skipped, since each instantiation is searched.
    const auto *Function = dyn_cast_or_null<FunctionDecl>(D);
    return !D || isOnlyForDevice(*D) ||
           (Function && Function->isDependentContext()) ||
           DynamicRecursiveASTVisitor::TraverseDecl(D);
  }

  bool TraverseLambdaExpr(LambdaExpr *Lambda) override {
    return isOnlyForDevice(*Lambda->getCallOperator()) ||
           DynamicRecursiveASTVisitor::TraverseLambdaExpr(Lambda);
  }

  /// Accepts a variable that is passed as the `symbol` of a call such as
  /// cudaMemcpyToSymbol. The runtime API uses the host's address only to find
  /// the device's variable.
  bool VisitCallExpr(CallExpr *Call) override {
    const FunctionDecl *Callee = Call->getDirectCallee();
    StringRef Name = Callee && Callee->getIdentifier() ? Callee->getName() : "";
    if (Name.starts_with("cuda") && Name.contains("Symbol"))
      for (auto [Parameter, Argument] :
           zip(Callee->parameters(), Call->arguments()))
        if (Parameter->getName() == "symbol")
          Accepted.insert(Argument->IgnoreParenCasts()->getExprLoc());
    return true;
  }

  bool VisitDeclRefExpr(DeclRefExpr *Use) override {
    const ValueDecl &Variable = *Use->getDecl();
    if (Use->isNonOdrUse() == NOUR_None && isManaged(Variable) &&
        Accepted.insert(Use->getExprLoc()).second)
      reportError(Variable.getASTContext(), Use->getLocation(),
                  "host code cannot use the __managed__ variable %0, since "
                  "clang has no such variables for CUDA; allocate it with "
                  "cudaMallocManaged, or use cudaMemcpyFromSymbol")
          << &Variable;
    return true;
  }

private:
  /// Whether \p D can never run on the host. A function for both sides can, and
  /// so is searched.
  static bool isOnlyForDevice(const Decl &D) {
    return D.hasAttr<CUDAGlobalAttr>() ||
           (D.hasAttr<CUDADeviceAttr>() && !D.hasAttr<CUDAHostAttr>());
  }

  /// The uses that need no error, because they are right or have been reported
  /// already.
  llvm::DenseSet<SourceLocation> Accepted;
};

class ManagedVariableChecker final : public ASTConsumer {
public:
  explicit ManagedVariableChecker(Preprocessor &Macros) {
    Macros.addPPCallbacks(std::make_unique<MacroWatcher>(Seen));
  }

  void HandleTranslationUnit(ASTContext &Context) override {
    if (*Seen)
      HostUseFinder().TraverseAST(Context);
  }

private:
  std::shared_ptr<bool> Seen = std::make_shared<bool>(false);
};

} // namespace

std::unique_ptr<ASTConsumer>
createManagedVariableChecker(Preprocessor &Macros) {
  return std::make_unique<ManagedVariableChecker>(Macros);
}

} // namespace gputaint
