// Runs each branch past a small predictor in software, so that recording needs no counters in the
// core, and every machine records the same profile.
#include "BranchProfile.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace payoff {
namespace {

enum PredictorField : uint8_t { RunsField, MissesField, HistoryField, CountersField };

/// A branch's last eight outcomes choose one of 256 two-bit counters.
StructType *predictorType(LLVMContext &Context) {
  Type *Count = Type::getInt64Ty(Context), *Byte = Type::getInt8Ty(Context);
  return StructType::get(Count, Count, Byte, ArrayType::get(Byte, 256));
}

void predictBefore(ConditionalBranch &Branch, GlobalVariable &Predictor) {
  IRBuilder<> Builder(&Branch);
  Type *Count = Builder.getInt64Ty(), *Byte = Builder.getInt8Ty();
  auto Field = [&](PredictorField Index) {
    return Builder.CreateStructGEP(Predictor.getValueType(), &Predictor, Index);
  };
  auto Increase = [&](PredictorField Index, Value *By) {
    Value *Old = Builder.CreateLoad(Count, Field(Index));
    Builder.CreateStore(Builder.CreateAdd(Old, Builder.CreateZExt(By, Count)), Field(Index));
  };
  Value *Taken = Branch.getCondition(), *One = Builder.getInt8(1);
  Value *History = Builder.CreateLoad(Byte, Field(HistoryField));
  Value *Slot = Builder.CreateGEP(Byte, Field(CountersField), Builder.CreateZExt(History, Count));
  Value *Counter = Builder.CreateLoad(Byte, Slot);
  Increase(RunsField, Builder.getTrue());
  Increase(MissesField, Builder.CreateXor(Builder.CreateICmpUGT(Counter, One), Taken));

  Value *Up = Builder.CreateBinaryIntrinsic(Intrinsic::umin, Builder.CreateAdd(Counter, One),
                                            Builder.getInt8(3));
  Value *Down = Builder.CreateBinaryIntrinsic(Intrinsic::usub_sat, Counter, One);
  Builder.CreateStore(Builder.CreateSelect(Taken, Up, Down), Slot);
  Value *Shifted = Builder.CreateShl(History, One);
  Builder.CreateStore(Builder.CreateOr(Shifted, Builder.CreateZExt(Taken, Byte)),
                      Field(HistoryField));
}

/// Fills in a function that appends a line for each predictor to a file.
class ReportWriter {
public:
  ReportWriter(Function &Report, StringRef Path)
      : M(*Report.getParent()), Builder(BasicBlock::Create(M.getContext(), "", &Report)) {
    Value *Name = Builder.CreateGlobalString(Path);
    File = call("fopen", Builder.getPtrTy(), {Name, Builder.CreateGlobalString("a")});
    auto *Opened = BasicBlock::Create(M.getContext(), "", &Report);
    auto *Failed = BasicBlock::Create(M.getContext(), "", &Report);
    Builder.CreateCondBr(Builder.CreateIsNull(File), Failed, Opened);
    Builder.SetInsertPoint(Failed);
    call("perror", Builder.getVoidTy(), {Name});
    Builder.CreateRetVoid();
    Builder.SetInsertPoint(Opened);
    Format = Builder.CreateGlobalString("%llu %llu %s\n");
    Instruction *Close = call("fclose", Builder.getInt32Ty(), {File});
    Builder.CreateRetVoid();
    Builder.SetInsertPoint(Close);
  }

  void add(StringRef Name, GlobalVariable &Predictor) {
    auto Read = [&](PredictorField Index) {
      return Builder.CreateLoad(
          Builder.getInt64Ty(),
          Builder.CreateStructGEP(Predictor.getValueType(), &Predictor, Index));
    };
    auto *Variadic = FunctionType::get(Builder.getInt32Ty(), {File->getType(), Format->getType()},
                                       /*isVarArg=*/true);
    Builder.CreateCall(
        M.getOrInsertFunction("fprintf", Variadic),
        {File, Format, Read(RunsField), Read(MissesField), Builder.CreateGlobalString(Name)});
  }

private:
  CallInst *call(StringRef Name, Type *Result, ArrayRef<Value *> Pointers) {
    SmallVector<Type *> Parameters(Pointers.size(), Builder.getPtrTy());
    auto *Signature = FunctionType::get(Result, Parameters, /*isVarArg=*/false);
    return Builder.CreateCall(M.getOrInsertFunction(Name, Signature), Pointers);
  }

  Module &M;
  IRBuilder<> Builder;
  Value *File = nullptr, *Format = nullptr;
};

} // namespace

PreservedAnalyses RecordBranchesPass::run(Module &M, ModuleAnalysisManager &) const {
  auto Branches = nameBranches(M);
  auto *Signature = FunctionType::get(Type::getVoidTy(M.getContext()), /*isVarArg=*/false);
  Function *Report = Function::Create(Signature, Function::InternalLinkage, "payoff.report", M);
  ReportWriter Writer(*Report, Path);
  StructType *State = predictorType(M.getContext());
  for (const auto &[Name, Branch] : Branches) {
    auto *Predictor = new GlobalVariable(M, State, /*isConstant=*/false, Function::InternalLinkage,
                                         Constant::getNullValue(State), "payoff.predictor");
    predictBefore(*Branch, *Predictor);
    Writer.add(Name, *Predictor);
  }
  appendToGlobalDtors(M, Report, /*Priority=*/65535);
  return PreservedAnalyses::none();
}

} // namespace payoff
