#include "core/jit/emit.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "core/base/execution.h"
#include "core/jit/lanes.h"
#include "core/jit/packs.h"

namespace hooke {
namespace {

// The code generator's time grows faster than the length of a function, so longer runs of
// instructions are cut into functions of kPieceLength that pass values through the registers.
constexpr size_t kLongestRun = 4000;
constexpr int32_t kPieceLength = 500;
// The pieces of this many instructions make a module.
constexpr int32_t kModuleLength = 4 * kPieceLength;

// What is known of each register.
struct RegisterFacts {
  std::vector<int32_t> last_use;  // The last instruction or write that reads it.
  std::vector<bool> wide;         // Whether it differs between lanes, and so is a vector.
};

// Emits one function. Its parameters are the slots, which never overlap, then the registers, and
// then the list of the slots.
class Emitter {
 public:
  Emitter(const Code& code, const RegisterFacts& facts, llvm::Module& module)
      : code_(code),
        facts_(facts),
        module_(module),
        ir_(module.getContext()),
        width_(InPieces() ? code.lanes : std::min(code.lanes, NativeLanes())) {
    const std::vector<llvm::Type*> parameters(code.slots + 2, ir_.getPtrTy());
    function_ = llvm::Function::Create(llvm::FunctionType::get(ir_.getVoidTy(), parameters, false),
                                       llvm::Function::InternalLinkage, "", module);
    for (llvm::Argument& argument : function_->args()) argument.addAttr(llvm::Attribute::NoAlias);
    function_->setDoesNotThrow();
    ir_.SetInsertPoint(Block());
  }

  // The function does all of the code. `compile` makes the modules of its pieces.
  void EmitAll(const std::string& name, const ModuleCompiler& compile) {
    Level(0, compile);
    Export(name);
  }

 private:
  // Ends the function, and inlines it into one with the signature of NativeCode::Entry.
  void Export(const std::string& name) {
    ir_.CreateRetVoid();
    function_->addFnAttr(llvm::Attribute::AlwaysInline);
    auto* entry =
        llvm::Function::Create(EntryType(), llvm::Function::ExternalLinkage, name, module_);
    entry->setDoesNotThrow();
    ir_.SetInsertPoint(llvm::BasicBlock::Create(ir_.getContext(), "", entry));
    llvm::Type* pointer = ir_.getPtrTy();
    std::vector<llvm::Value*> arguments;
    arguments.reserve(code_.slots + 2);
    for (int32_t slot = 0; slot < code_.slots; ++slot) {
      arguments.push_back(
          ir_.CreateLoad(pointer, ir_.CreateConstGEP1_32(pointer, entry->getArg(0), slot)));
    }
    arguments.insert(arguments.end(), {entry->getArg(1), entry->getArg(0)});
    ir_.CreateCall(function_, arguments);
    ir_.CreateRetVoid();
  }

  llvm::FunctionType* EntryType() {
    return llvm::FunctionType::get(ir_.getVoidTy(), {ir_.getPtrTy(), ir_.getPtrTy()}, false);
  }
  template <typename Pointer>
  llvm::Value* AddressOf(Pointer target) {
    return ir_.CreateIntToPtr(ir_.getInt64(reinterpret_cast<uintptr_t>(target)), ir_.getPtrTy());
  }

  // Instructions count from 0, and the writes follow them.
  int32_t WritesBegin() const { return static_cast<int32_t>(code_.instructions.size()); }
  int32_t WritesEnd() const { return WritesBegin() + static_cast<int32_t>(code_.writes.size()); }
  bool InPieces() const { return NeedsRegisters(code_); }

  const Code::Instruction& InstructionOf(int32_t r) const {
    return code_.instructions[r - code_.ResultRegister(0)];
  }

  llvm::BasicBlock* Block() { return llvm::BasicBlock::Create(ir_.getContext(), "", function_); }
  llvm::Value* Real(double value) { return llvm::ConstantFP::get(ir_.getDoubleTy(), value); }
  llvm::Value* Entry(int32_t slot, llvm::Value* address) {
    return ir_.CreateGEP(ir_.getDoubleTy(), function_->getArg(slot), address);
  }
  llvm::Value* InRegisters(int32_t r) {
    return Entry(code_.slots, ir_.getInt64(int64_t{r} * code_.lanes));
  }
  bool WideSlot(int32_t slot) const { return code_.lanes > 1 && code_.wide[slot]; }
  llvm::Type* TypeOf(llvm::Type* scalar, bool wide) const {
    return wide ? llvm::FixedVectorType::get(scalar, width_) : scalar;
  }
  llvm::Value* Splat(llvm::Value* value, bool wide) {
    return wide && !value->getType()->isVectorTy() ? ir_.CreateVectorSplat(width_, value) : value;
  }

  // Where the entry at the address in register `r` is: a pointer, or one for each lane.
  llvm::Value* Locate(int32_t slot, int32_t r) {
    llvm::Value* address = Whole(r);
    if (!WideSlot(slot)) return Entry(slot, address);
    address = ir_.CreateNSWMul(address, llvm::ConstantInt::get(address->getType(), code_.lanes));
    address = ir_.CreateNSWAdd(address, llvm::ConstantInt::get(address->getType(), first_lane_));
    if (facts_.wide[r]) address = ir_.CreateAdd(address, ir_.CreateStepVector(address->getType()));
    return Entry(slot, address);
  }
  llvm::Value* Read(llvm::Value* pointer, bool wide) {
    llvm::Type* type = TypeOf(ir_.getDoubleTy(), wide);
    const llvm::Align align(sizeof(double));
    if (pointer->getType()->isVectorTy()) return ir_.CreateMaskedGather(type, pointer, align);
    return ir_.CreateAlignedLoad(type, pointer, align);
  }
  void Put(llvm::Value* value, llvm::Value* pointer) {
    const llvm::Align align(sizeof(double));
    if (pointer->getType()->isVectorTy()) {
      ir_.CreateMaskedScatter(value, pointer, align);
    } else {
      ir_.CreateAlignedStore(value, pointer, align);
    }
  }

  llvm::Value* Real(int32_t r) {
    if (r < std::ssize(code_.constants)) return Real(code_.constants[r]);
    llvm::Value*& value = RealOf(r);
    return value != nullptr ? value : value = Read(InRegisters(r), facts_.wide[r]);
  }
  llvm::Value*& RealOf(int32_t r) { return reals_[{r, facts_.wide[r] ? first_lane_ : 0}]; }

  // Index arithmetic is redone in integers, where the optimizer can see its strides.
  llvm::Value* Whole(int32_t r) {
    const auto found = wholes_.find(r);
    return found != wholes_.end()
               ? found->second
               : ir_.CreateFPToSI(Real(r), TypeOf(ir_.getInt64Ty(), facts_.wide[r]));
  }

  void Level(size_t depth, const ModuleCompiler& compile) {
    auto [begin, end] = code_.InstructionsAt(depth);
    if (depth == code_.levels.size()) end = WritesEnd();
    InPieces() ? CallModules(begin, end, compile) : Run(begin, end);
    if (depth == code_.levels.size()) return;

    const auto pass = [&](llvm::Value* counter) {
      const int32_t r = code_.CounterRegister(depth);
      wholes_[r] = counter;
      RealOf(r) = ir_.CreateSIToFP(counter, ir_.getDoubleTy());
      if (InPieces()) ir_.CreateStore(RealOf(r), InRegisters(r));
      Level(depth + 1, compile);
    };
    const Code::Level& level = code_.levels[depth];
    llvm::Value* first = Whole(level.first);
    llvm::Value* last = Whole(level.last);
    if (level.chunk == 0) return CountUp(first, last, 1, pass);
    CountUp(first, last, level.chunk, [&](llvm::Value* start) {
      llvm::Value* stop = ir_.CreateNSWAdd(start, ir_.getInt64(level.chunk - 1));
      CountUp(start, ir_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, stop, last), 1, pass);
      ReturnIfInterrupted();
    });
  }

  // for (counter = first; counter <= last; counter += step) body(counter);
  void CountUp(llvm::Value* first, llvm::Value* last, int64_t step,
               const std::function<void(llvm::Value*)>& body) {
    llvm::Value* last_to_repeat = ir_.CreateNSWSub(last, ir_.getInt64(step - 1));
    llvm::BasicBlock* before = ir_.GetInsertBlock();
    llvm::BasicBlock* inside = Block();
    llvm::BasicBlock* after = Block();
    ir_.CreateCondBr(ir_.CreateICmpSLE(first, last), inside, after);
    ir_.SetInsertPoint(inside);
    llvm::PHINode* counter = ir_.CreatePHI(ir_.getInt64Ty(), 2);
    counter->addIncoming(first, before);
    body(counter);
    counter->addIncoming(ir_.CreateNSWAdd(counter, ir_.getInt64(step)), ir_.GetInsertBlock());
    ir_.CreateCondBr(ir_.CreateICmpSLT(counter, last_to_repeat), inside, after);
    ir_.SetInsertPoint(after);
  }

  void ReturnIfInterrupted() {
    llvm::CallInst* poll = ir_.CreateCall(llvm::FunctionType::get(ir_.getInt1Ty(), false),
                                          AddressOf(PollWithoutThrowing));
    poll->setMemoryEffects(llvm::MemoryEffects::inaccessibleMemOnly());
    poll->setDoesNotThrow();
    llvm::BasicBlock* interrupted = Block();
    llvm::BasicBlock* next = Block();
    ir_.CreateCondBr(poll, interrupted, next);
    ir_.SetInsertPoint(interrupted);
    ir_.CreateRetVoid();
    ir_.SetInsertPoint(next);
  }

  void CallModules(int32_t begin, int32_t end, const ModuleCompiler& compile) {
    for (; begin < end; begin += kModuleLength) {
      const NativeCode::Entry entry = compile([&](const std::string& name, llvm::Module& module) {
        Emitter pieces(code_, facts_, module);
        pieces.CallPieces(begin, std::min(end, begin + kModuleLength));
        pieces.Export(name);
      });
      ir_.CreateCall(EntryType(), AddressOf(entry),
                     {function_->getArg(code_.slots + 1), function_->getArg(code_.slots)})
          ->setDoesNotThrow();
    }
  }

  void CallPieces(int32_t begin, int32_t end) {
    std::vector<llvm::Value*> arguments;
    for (llvm::Argument& argument : function_->args()) arguments.push_back(&argument);
    for (; begin < end; begin += kPieceLength) {
      Emitter piece(code_, facts_, module_);
      piece.function_->addFnAttr(llvm::Attribute::NoInline);
      const int32_t stop = std::min(end, begin + kPieceLength);
      piece.Run(begin, stop);
      for (int32_t k = begin; k < std::min(stop, WritesBegin()); ++k) {
        const int32_t r = code_.ResultRegister(k);
        if (facts_.last_use[r] >= stop) piece.Put(piece.Real(r), piece.InRegisters(r));
      }
      piece.ir_.CreateRetVoid();
      ir_.CreateCall(piece.function_, arguments);
    }
  }

  // Code in lanes is in vectors already, and a loop that stores to one place after another is left
  // to LLVM's vectorizer of loops.
  bool MayPack() const {
    return code_.lanes == 1 && std::ranges::all_of(code_.writes, [&](const Code::Write& write) {
             return write.address < std::ssize(code_.constants);
           });
  }

  // Several vectors of lanes run one after another, so that each has all the registers. The
  // processor overlaps them.
  void Run(int32_t begin, int32_t end) {
    const int32_t last = std::max(begin, std::min(end, WritesBegin()));
    const std::vector<Pack> packs = PacksOf(code_, begin, last, MayPack() ? NativeLanes() : 1);
    for (first_lane_ = 0; first_lane_ < code_.lanes; first_lane_ += width_) {
      for (const Pack& pack : packs) {
        if (first_lane_ > 0 && !facts_.wide[code_.ResultRegister(pack[0])]) continue;
        pack.size() == 1 ? RunOne(pack[0]) : RunPack(pack);
      }
      if (MayPack() && code_.levels.empty() && !InPieces()) return WritePacked();
      for (int32_t k = last; k < end; ++k) {
        const Code::Write& write = code_.writes[k - WritesBegin()];
        if (first_lane_ == 0 || WideSlot(write.slot)) Write(write);
      }
    }
    first_lane_ = 0;
  }

  // A loop that follows reads whole vectors, and would stall on entries stored one by one.
  void WritePacked() {
    for (const Pack& pack : StorePacksOf(code_, NativeLanes())) {
      const Code::Write& first = code_.writes[pack[0]];
      if (pack.size() == 1) {
        Write(first);
        continue;
      }
      llvm::Value* values =
          llvm::PoisonValue::get(llvm::FixedVectorType::get(ir_.getDoubleTy(), pack.size()));
      for (size_t lane = 0; lane < pack.size(); ++lane)
        values = ir_.CreateInsertElement(values, Real(code_.writes[pack[lane]].value), lane);
      Put(values, Locate(first.slot, first.address));
    }
  }

  void RunOne(int32_t k) {
    const Code::Instruction& in = code_.instructions[k];
    const bool wide = facts_.wide[code_.ResultRegister(k)];
    llvm::Value* real = RealResult(in, wide);
    RealOf(code_.ResultRegister(k)) = real;
    const auto of_argument = [&](int32_t r) { return Whole(r); };
    if (llvm::Value* whole = in.integral && !wide ? WholeResult(in, of_argument) : nullptr)
      wholes_[code_.ResultRegister(k)] = whole;
  }

  // Spare lanes repeat the last instruction.
  void RunPack(const Pack& pack) {
    const Op op = code_.instructions[pack[0]].op;
    const auto width =
        op < Op::kSin ? static_cast<int32_t>(std::bit_ceil(pack.size())) : NativeLanes();
    std::array<llvm::Value*, 2> inputs = {};
    for (size_t side = 0; side < inputs.size(); ++side) {
      inputs[side] = llvm::PoisonValue::get(llvm::FixedVectorType::get(ir_.getDoubleTy(), width));
      for (int32_t lane = 0; lane < width; ++lane) {
        const Code::Instruction& in =
            code_.instructions[pack[std::min<size_t>(lane, pack.size() - 1)]];
        inputs[side] = ir_.CreateInsertElement(inputs[side], Real(in.args[side]), lane);
      }
    }
    llvm::Value* result = op == Op::kDiv ? ir_.CreateFDiv(inputs[0], inputs[1])
                          : op == Op::kSqrt
                              ? ir_.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, inputs[0])
                              : CallOnVectors(op, inputs[0], inputs[1]);
    for (size_t lane = 0; lane < pack.size(); ++lane)
      RealOf(code_.ResultRegister(pack[lane])) = ir_.CreateExtractElement(result, lane);
  }

  void Write(const Code::Write& write) {
    const bool wide = WideSlot(write.slot);
    llvm::Value* entry = Locate(write.slot, write.address);
    llvm::Value* value = Splat(Real(write.value), wide);
    Put(write.add ? ir_.CreateFAdd(Read(entry, wide), value) : value, entry);
  }

  template <typename OfArgument>
  llvm::Value* WholeResult(const Code::Instruction& in, const OfArgument& whole) {
    const auto [a, b, c] = in.args;
    switch (in.op) {
      case Op::kNeg:
        return ir_.CreateNeg(whole(a));
      case Op::kAdd:
        return ir_.CreateAdd(whole(a), whole(b));
      case Op::kMul:
        return ir_.CreateMul(whole(a), whole(b));
      case Op::kMin:
        return ir_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, whole(a), whole(b));
      case Op::kMax:
        return ir_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, whole(a), whole(b));
      default:
        return nullptr;
    }
  }

  llvm::Value* WholeInLane(int32_t r, int32_t lane) {
    if (!facts_.wide[r]) return Whole(r);
    const auto of_argument = [&](int32_t argument) { return WholeInLane(argument, lane); };
    if (llvm::Value* whole = WholeResult(InstructionOf(r), of_argument)) return whole;
    return ir_.CreateFPToSI(ir_.CreateExtractElement(Real(r), lane), ir_.getInt64Ty());
  }

  // Lanes that each walk along a shared array keep a pointer each, which is quicker than a gather.
  llvm::Value* LoadResult(const Code::Instruction& in, bool wide) {
    const int32_t address = in.args[0];
    if (!facts_.wide[address] || WideSlot(in.slot) || !InstructionOf(address).integral ||
        InPieces())
      return Read(Locate(in.slot, address), wide);
    return LaneByLane(
        [&](int32_t lane) { return Read(Entry(in.slot, WholeInLane(address, lane)), false); });
  }

  llvm::Value* Truth(llvm::Value* condition) {
    const bool wide = condition->getType()->isVectorTy();
    return ir_.CreateSelect(condition, Splat(Real(1.0), wide), Splat(Real(0.0), wide));
  }

  // A condition that the innermost loop does not change, or an equality, comes out the same pass
  // after pass. As a branch it then takes no time, where a choice of values adds to every chain.
  llvm::Value* Hinted(llvm::Value* value, int32_t condition) {
    auto* select = llvm::dyn_cast<llvm::SelectInst>(value);
    const int32_t k = condition - code_.ResultRegister(0);
    if (select == nullptr || k < 0 || code_.levels.empty() || code_.lanes > 1) return value;
    if (k < code_.levels.back().begin || code_.instructions[k].op == Op::kEqual) {
      select->setMetadata(llvm::LLVMContext::MD_prof,
                          llvm::MDBuilder(ir_.getContext()).createUnlikelyBranchWeights());
    }
    return value;
  }

  llvm::Value* RealResult(const Code::Instruction& in, bool wide) {
    if (in.op == Op::kLoad) return LoadResult(in, wide);
    llvm::Value* a = Splat(Real(in.args[0]), wide);
    llvm::Value* b = Splat(Real(in.args[1]), wide);
    llvm::Value* c = Splat(Real(in.args[2]), wide);
    llvm::Value* zero = Splat(Real(0.0), wide);
    switch (in.op) {
      case Op::kSearch:
        if (wide) return SearchInLanes(in, a);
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
        return ir_.CreateIntrinsic(llvm::Intrinsic::fma, {a->getType()}, {a, b, c});
      case Op::kGuardedMul:
        return ir_.CreateSelect(
            ir_.CreateOr(ir_.CreateFCmpOEQ(a, zero), ir_.CreateFCmpOEQ(b, zero)), zero,
            ir_.CreateFMul(a, b));
      case Op::kSqrt:
        return ir_.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, a);
      case Op::kAbs:
        return ir_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, a);
      case Op::kFloor:
        return ir_.CreateUnaryIntrinsic(llvm::Intrinsic::floor, a);
      case Op::kSingle:
        return ir_.CreateFPExt(ir_.CreateFPTrunc(a, TypeOf(ir_.getFloatTy(), wide)), a->getType());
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
        return Hinted(ir_.CreateSelect(ir_.CreateFCmpUNE(a, zero), b, c), in.args[0]);
      default:
        return wide ? CallInLanes(in.op, a, b) : Call(LibraryFunctionOf(in.op), {a, b}, false);
    }
  }

  template <typename OfLane>
  llvm::Value* LaneByLane(const OfLane& of_lane) {
    llvm::Value* result = Splat(Real(0.0), true);
    for (int32_t lane = 0; lane < width_; ++lane)
      result = ir_.CreateInsertElement(result, of_lane(lane), lane);
    return result;
  }

  llvm::Value* SearchInLanes(const Code::Instruction& in, llvm::Value* x) {
    const bool wide = WideSlot(in.slot);
    return LaneByLane([&](int32_t lane) {
      return Call(SearchStrided,
                  {Entry(in.slot, ir_.getInt64(wide ? first_lane_ + lane : 0)), Whole(in.args[1]),
                   ir_.getInt64(wide ? code_.lanes : 1), ir_.CreateExtractElement(x, lane)},
                  true);
    });
  }

  // They have the processor's own width.
  llvm::Value* CallOnVectors(Op op, llvm::Value* a, llvm::Value* b) {
    if (op == Op::kAtan2) {  // As for one number, zero has no sign.
      a = ir_.CreateFAdd(a, llvm::Constant::getNullValue(a->getType()));
      b = ir_.CreateFAdd(b, llvm::Constant::getNullValue(b->getType()));
    }
    return Call(VectorFunctionOf(op), {a, b}, false);
  }

  llvm::Value* CallInLanes(Op op, llvm::Value* a, llvm::Value* b) {
    const int32_t width = NativeLanes();
    if (VectorFunctionOf(op) == nullptr || width_ < width) {
      return LaneByLane([&](int32_t lane) {
        return Call(LibraryFunctionOf(op),
                    {ir_.CreateExtractElement(a, lane), ir_.CreateExtractElement(b, lane)}, false);
      });
    }
    std::vector<llvm::Value*> parts;
    for (int32_t first = 0; first < width_; first += width) {
      const auto part = llvm::createSequentialMask(first, width, 0);
      parts.push_back(
          CallOnVectors(op, ir_.CreateShuffleVector(a, part), ir_.CreateShuffleVector(b, part)));
    }
    return parts.size() == 1 ? parts[0] : llvm::concatenateVectors(ir_, parts);
  }

  // Calls by address, so that LLVM neither knows the function nor folds it with another library.
  // The result has the type of the last argument.
  template <typename Pointer>
  llvm::Value* Call(Pointer target, const std::vector<llvm::Value*>& arguments, bool reads_memory) {
    std::vector<llvm::Type*> types;
    types.reserve(arguments.size());
    for (const llvm::Value* argument : arguments) types.push_back(argument->getType());
    llvm::CallInst* call = ir_.CreateCall(llvm::FunctionType::get(types.back(), types, false),
                                          AddressOf(target), arguments);
    call->setMemoryEffects(reads_memory ? llvm::MemoryEffects::argMemOnly(llvm::ModRefInfo::Ref)
                                        : llvm::MemoryEffects::none());
    call->setDoesNotThrow();
    call->addFnAttr(llvm::Attribute::WillReturn);
    return call;
  }

  const Code& code_;
  const RegisterFacts& facts_;
  llvm::Module& module_;
  llvm::IRBuilder<> ir_;
  llvm::Function* function_;
  int32_t width_;
  int32_t first_lane_ = 0;
  absl::flat_hash_map<std::pair<int32_t, int32_t>, llvm::Value*> reals_;
  absl::flat_hash_map<int32_t, llvm::Value*> wholes_;
};

RegisterFacts FactsOf(const Code& code) {
  std::vector<int32_t> last_use(code.ResultRegister(code.instructions.size()), -1);
  std::vector<bool> wide(last_use.size());
  int32_t k = 0;
  for (const Code::Instruction& in : code.instructions) {
    for (const int32_t r : in.args) last_use[r] = k;
    const bool reads = in.op == Op::kLoad || in.op == Op::kSearch;
    wide[code.ResultRegister(k)] =
        code.lanes > 1 && ((reads && code.wide[in.slot]) ||
                           std::ranges::any_of(in.args, [&](int32_t r) { return bool{wide[r]}; }));
    ++k;
  }
  for (const Code::Write& write : code.writes)
    last_use[write.address] = last_use[write.value] = k++;
  for (const Code::Level& level : code.levels) last_use[level.first] = last_use[level.last] = k;
  return {std::move(last_use), std::move(wide)};
}

}  // namespace

bool NeedsRegisters(const Code& code) {
  return code.instructions.size() + code.writes.size() > kLongestRun;
}

NativeCode::Entry Emit(const Code& code, const ModuleCompiler& compile) {
  const RegisterFacts facts = FactsOf(code);
  return compile([&](const std::string& name, llvm::Module& module) {
    Emitter(code, facts, module).EmitAll(name, compile);
  });
}

}  // namespace hooke
