//===- SharedBarriers.cpp - Allows __shared__ cuda::barrier ---------------===//

#include "clang-plugin/SharedBarriers.h"

#include "clang/AST/DeclCXX.h"

using namespace clang;

namespace gputaint {
namespace {

bool destroysBarrier(const FunctionDecl &Function) {
  const auto *Destructor = dyn_cast<CXXDestructorDecl>(&Function);
  if (!Destructor || Destructor->isDependentContext() ||
      Destructor->getParent()->getName() != "barrier")
    return false;
  const DeclContext *Scope = Destructor->getParent()->getDeclContext();
  while (Scope->isInlineNamespace())
    Scope = Scope->getParent();
  const auto *Namespace = dyn_cast<NamespaceDecl>(Scope);
  return Namespace && Namespace->getName() == "cuda";
}

class BarrierAdapter final : public ASTConsumer {
public:
  void HandleInlineFunctionDefinition(FunctionDecl *Function) override {
    if (!destroysBarrier(*Function) || !Function->getBody())
      return;
    Stmt *Body = Function->getBody();
    Hidden.emplace_back(Function, Body);
    Function->setBody(new (Function->getASTContext())
                          CompoundStmt(Body->getBeginLoc()));
  }

  void HandleTranslationUnit(ASTContext &) override {
    for (auto [Destructor, Body] : Hidden)
      Destructor->setBody(Body);
  }

private:
  SmallVector<std::pair<FunctionDecl *, Stmt *>, 1> Hidden;
};

} // namespace

std::unique_ptr<ASTConsumer> createBarrierAdapter() {
  return std::make_unique<BarrierAdapter>();
}

} // namespace gputaint
