#include "core/jit/emit.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <vector>

namespace hooke {
namespace {

// The code generator's time grows faster than the length of a function, so longer runs of
// instructions are cut into functions of kPieceLength that pass values through the registers.
constexpr int32_t kLongestRun = 4000;
constexpr int32_t kPieceLength = 500;

// Emits one function. Its parameters are the slots, which never overlap, and then the registers.
class Emitter {
 public:
  Emitter(const Code& code, const std::vector<int32_t>& last_use, llvm::Module& module)
      : code_(code), last_use_(last_use), module_(module), ir_(module.getContext()) {
    const std::vector<llvm::Type*> parameters(code.slots + 1, ir_.getPtrTy());
    function_ = llvm::Function::Create(llvm::FunctionType::get(ir_.getVoidTy(), parameters, false),
                                       llvm::Function::InternalLinkage, "", module);
    for (llvm::Argument& argument : function_->args()) argument.addAttr(llvm::Attribute::NoAlias);
    function_->setDoesNotThrow();
    ir_.SetInsertPoint(Block());
  }

  llvm::Function* Whole() {
    Level(0);
    ir_.CreateRetVoid();
    return function_;
  }

 private:
  // Instructions count from 0, and the writes follow them.
  int32_t WritesBegin() const { return static_cast<int32_t>(code_.instructions.size()); }
  int32_t WritesEnd() const { return WritesBegin() + static_cast<int32_t>(code_.writes.size()); }
  bool InPieces() const { return WritesEnd() > kLongestRun; }

  llvm::BasicBlock* Block() { return llvm::BasicBlock::Create(ir_.getContext(), "", function_); }
  llvm::Value* Real(double value) { return llvm::ConstantFP::get(ir_.getDoubleTy(), value); }
  llvm::Value* Entry(int32_t slot, llvm::Value* address) {
    return ir_.CreateGEP(ir_.getDoubleTy(), function_->getArg(slot), address);
  }
  llvm::Value* InRegisters(int32_t r) { return Entry(code_.slots, ir_.getInt64(r)); }
  llvm::Value* Read(llvm::Value* pointer) { return ir_.CreateLoad(ir_.getDoubleTy(), pointer); }

  llvm::Value* Real(int32_t r) {
    if (r < std::ssize(code_.constants)) return Real(code_.constants[r]);
    const auto found = reals_.find(r);
    return found != reals_.end() ? found->second : reals_[r] = Read(InRegisters(r));
  }

  // Index arithmetic is redone in integers, where the optimizer can see its strides.
  llvm::Value* Whole(int32_t r) {
    const auto found = wholes_.find(r);
    return found != wholes_.end() ? found->second : ir_.CreateFPToSI(Real(r), ir_.getInt64Ty());
  }

  void Level(size_t depth) {
    auto [begin, end] = code_.InstructionsAt(depth);
    if (depth == code_.levels.size()) end = WritesEnd();
    InPieces() ? CallPieces(begin, end) : Run(begin, end);
    if (depth == code_.levels.size()) return;

    llvm::Value* first = Whole(code_.levels[depth].first);
    llvm::Value* last = Whole(code_.levels[depth].last);
    llvm::BasicBlock* before = ir_.GetInsertBlock();
    llvm::BasicBlock* body = Block();
    llvm::BasicBlock* after = Block();
    ir_.CreateCondBr(ir_.CreateICmpSLE(first, last), body, after);
    ir_.SetInsertPoint(body);
    llvm::PHINode* counter = ir_.CreatePHI(ir_.getInt64Ty(), 2);
    counter->addIncoming(first, before);
    const int32_t r = code_.CounterRegister(depth);
    wholes_[r] = counter;
    reals_[r] = ir_.CreateSIToFP(counter, ir_.getDoubleTy());
    if (InPieces()) ir_.CreateStore(reals_[r], InRegisters(r));
    Level(depth + 1);
    counter->addIncoming(ir_.CreateNSWAdd(counter, ir_.getInt64(1)), ir_.GetInsertBlock());
    ir_.CreateCondBr(ir_.CreateICmpSLT(counter, last), body, after);
    ir_.SetInsertPoint(after);
  }

  void CallPieces(int32_t begin, int32_t end) {
    std::vector<llvm::Value*> arguments;
    for (llvm::Argument& argument : function_->args()) arguments.push_back(&argument);
    for (; begin < end; begin += kPieceLength) {
      Emitter piece(code_, last_use_, module_);
      piece.function_->addFnAttr(llvm::Attribute::NoInline);
      const int32_t stop = std::min(end, begin + kPieceLength);
      piece.Run(begin, stop);
      for (int32_t k = begin; k < std::min(stop, WritesBegin()); ++k) {
        const int32_t r = code_.ResultRegister(k);
        if (last_use_[r] >= stop) piece.ir_.CreateStore(piece.Real(r), piece.InRegisters(r));
      }
      piece.ir_.CreateRetVoid();
      ir_.CreateCall(piece.function_, arguments);
    }
  }

  void Run(int32_t begin, int32_t end) {
    for (int32_t k = begin; k < end; ++k) {
      if (k >= WritesBegin()) {
        Write(code_.writes[k - WritesBegin()]);
        continue;
      }
      const Code::Instruction& in = code_.instructions[k];
      llvm::Value* real = RealResult(in);
      reals_[code_.ResultRegister(k)] = real;
      if (llvm::Value* whole = in.integral ? WholeResult(in) : nullptr) {
        wholes_[code_.ResultRegister(k)] = whole;
      }
    }
  }

  void Write(const Code::Write& write) {
    llvm::Value* entry = Entry(write.slot, Whole(write.address));
    llvm::Value* value = Real(write.value);
    ir_.CreateStore(write.add ? ir_.CreateFAdd(Read(entry), value) : value, entry);
  }

  llvm::Value* WholeResult(const Code::Instruction& in) {
    const auto [a, b, c] = in.args;
    switch (in.op) {
      case Op::kNeg:
        return ir_.CreateNeg(Whole(a));
      case Op::kAdd:
        return ir_.CreateAdd(Whole(a), Whole(b));
      case Op::kMul:
        return ir_.CreateMul(Whole(a), Whole(b));
      case Op::kMin:
        return ir_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, Whole(a), Whole(b));
      case Op::kMax:
        return ir_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, Whole(a), Whole(b));
      default:
        return nullptr;
    }
  }

  llvm::Value* Truth(llvm::Value* condition) {
    return ir_.CreateSelect(condition, Real(1.0), Real(0.0));
  }

  llvm::Value* RealResult(const Code::Instruction& in) {
    if (in.op == Op::kLoad) return Read(Entry(in.slot, Whole(in.args[0])));
    llvm::Value* a = Real(in.args[0]);
    llvm::Value* b = Real(in.args[1]);
    llvm::Value* c = Real(in.args[2]);
    switch (in.op) {
      case Op::kSearch:
        return Call(SearchSorted, {function_->getArg(in.slot), Whole(in.args[1]), a}, true);
      case Op::kNeg:
        return ir_.CreateFNeg(a);
      case Op::kAdd:
        return ir_.CreateFAdd(a, b);
      case Op::kMul:
        return ir_.CreateFMul(a, b);
      case Op::kDiv:
        return ir_.CreateFDiv(a, b);
      case Op::kFma:
        return ir_.CreateIntrinsic(llvm::Intrinsic::fma, {ir_.getDoubleTy()}, {a, b, c});
      case Op::kGuardedMul:
        return ir_.CreateSelect(
            ir_.CreateOr(ir_.CreateFCmpOEQ(a, Real(0.0)), ir_.CreateFCmpOEQ(b, Real(0.0))),
            Real(0.0), ir_.CreateFMul(a, b));
      case Op::kSqrt:
        return ir_.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, a);
      case Op::kAbs:
        return ir_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, a);
      case Op::kFloor:
        return ir_.CreateUnaryIntrinsic(llvm::Intrinsic::floor, a);
      case Op::kSingle:
        return ir_.CreateFPExt(ir_.CreateFPTrunc(a, ir_.getFloatTy()), ir_.getDoubleTy());
      case Op::kMin:
        return ir_.CreateSelect(ir_.CreateFCmpOLT(a, b), a, b);
      case Op::kMax:
        return ir_.CreateSelect(ir_.CreateFCmpOGT(a, b), a, b);
      case Op::kLess:
        return Truth(ir_.CreateFCmpOLT(a, b));
      case Op::kLessEqual:
        return Truth(ir_.CreateFCmpOLE(a, b));
      case Op::kEqual:
        return Truth(ir_.CreateFCmpOEQ(a, b));
      case Op::kSelect:
        return ir_.CreateSelect(ir_.CreateFCmpUNE(a, Real(0.0)), b, c);
      default:
        return Call(LibraryFunctionOf(in.op), {a, b}, false);
    }
  }

  // Calls by address, so that LLVM neither knows the function nor folds it with another library.
  template <typename Pointer>
  llvm::Value* Call(Pointer target, const std::vector<llvm::Value*>& arguments, bool reads_memory) {
    std::vector<llvm::Type*> types;
    types.reserve(arguments.size());
    for (const llvm::Value* argument : arguments) types.push_back(argument->getType());
    llvm::CallInst* call = ir_.CreateCall(
        llvm::FunctionType::get(ir_.getDoubleTy(), types, false),
        ir_.CreateIntToPtr(ir_.getInt64(reinterpret_cast<uintptr_t>(target)), ir_.getPtrTy()),
        arguments);
    call->setMemoryEffects(reads_memory ? llvm::MemoryEffects::argMemOnly(llvm::ModRefInfo::Ref)
                                        : llvm::MemoryEffects::none());
    call->setDoesNotThrow();
    call->addFnAttr(llvm::Attribute::WillReturn);
    return call;
  }

  const Code& code_;
  const std::vector<int32_t>& last_use_;
  llvm::Module& module_;
  llvm::IRBuilder<> ir_;
  llvm::Function* function_;
  absl::flat_hash_map<int32_t, llvm::Value*> reals_;
  absl::flat_hash_map<int32_t, llvm::Value*> wholes_;
};

// For each register, the last instruction or write that reads it.
std::vector<int32_t> LastUses(const Code& code) {
  std::vector<int32_t> last_use(code.ResultRegister(code.instructions.size()), -1);
  int32_t k = 0;
  for (const Code::Instruction& in : code.instructions) {
    for (const int32_t r : in.args) last_use[r] = k;
    ++k;
  }
  for (const Code::Write& write : code.writes)
    last_use[write.address] = last_use[write.value] = k++;
  for (const Code::Level& level : code.levels) last_use[level.first] = last_use[level.last] = k;
  return last_use;
}

}  // namespace

void Emit(const Code& code, const std::string& name, llvm::Module& module) {
  const std::vector<int32_t> last_use = LastUses(code);
  llvm::Function* body = Emitter(code, last_use, module).Whole();
  body->addFnAttr(llvm::Attribute::AlwaysInline);

  llvm::IRBuilder<> ir(module.getContext());
  auto* type = llvm::FunctionType::get(ir.getVoidTy(), {ir.getPtrTy(), ir.getPtrTy()}, false);
  auto* entry = llvm::Function::Create(type, llvm::Function::ExternalLinkage, name, module);
  entry->setDoesNotThrow();
  ir.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", entry));
  std::vector<llvm::Value*> arguments;
  arguments.reserve(code.slots + 1);
  for (int32_t slot = 0; slot < code.slots; ++slot) {
    arguments.push_back(
        ir.CreateLoad(ir.getPtrTy(), ir.CreateConstGEP1_32(ir.getPtrTy(), entry->getArg(0), slot)));
  }
  arguments.push_back(entry->getArg(1));
  ir.CreateCall(body, arguments);
  ir.CreateRetVoid();
}

}  // namespace hooke
