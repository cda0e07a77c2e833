#include "core/jit/native.h"

#include <llvm/ExecutionEngine/Orc/CompileUtils.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>

#include <atomic>
#include <stdexcept>

#include "core/base/execution.h"
#include "core/jit/emit.h"
#include "core/jit/packs.h"

namespace hooke {
namespace {

void Check(llvm::Error error) {
  if (error) throw std::runtime_error("compiling failed: " + llvm::toString(std::move(error)));
}

template <typename T>
T Checked(llvm::Expected<T> result) {
  Check(result.takeError());
  return std::move(*result);
}

llvm::orc::JITTargetMachineBuilder Host() {
  auto host = Checked(llvm::orc::JITTargetMachineBuilder::detectHost());
  host.getOptions().AllowFPOpFusion = llvm::FPOpFusion::Strict;  // The graph fuses; LLVM may not.
  // Constants then lie within reach of the code, and need no instruction for their address.
  host.setCodeModel(llvm::CodeModel::Small).setRelocationModel(llvm::Reloc::PIC_);
  return host;
}

// Never destroyed, since code may still be running in other threads at exit.
llvm::orc::LLJIT& Linker() {
  static llvm::orc::LLJIT* const linker = [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    return Checked(llvm::orc::LLJITBuilder()
                       .setJITTargetMachineBuilder(Host())
                       .setPlatformSetUp(llvm::orc::setUpInactivePlatform)
                       .create())
        .release();
  }();
  return *linker;
}

void Optimize(llvm::Module& module, llvm::TargetMachine& machine, bool gather_into_vectors) {
  llvm::PipelineTuningOptions tuning;
  tuning.SLPVectorization = gather_into_vectors;
  llvm::PassBuilder passes(&machine, tuning);
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager call_graph;
  llvm::ModuleAnalysisManager modules;
  passes.registerModuleAnalyses(modules);
  passes.registerCGSCCAnalyses(call_graph);
  passes.registerFunctionAnalyses(functions);
  passes.registerLoopAnalyses(loops);
  passes.crossRegisterProxies(loops, functions, call_graph, modules);
  passes.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O2).run(module, modules);
}

// Its machine code lives until `tracker` is removed.
NativeCode::Entry CompileModule(const ModuleWriter& write, bool gather_into_vectors,
                                const llvm::orc::ResourceTrackerSP& tracker) {
  static std::atomic<int64_t> count = 0;
  thread_local const std::unique_ptr<llvm::TargetMachine> machine =
      Checked(Host().createTargetMachine());

  const std::string name = "kernel" + std::to_string(count++);
  llvm::LLVMContext context;
  llvm::Module module(name, context);
  module.setDataLayout(machine->createDataLayout());
  module.setTargetTriple(machine->getTargetTriple().str());
  write(name, module);
  PollInterruption();
  Optimize(module, *machine, gather_into_vectors);
  PollInterruption();
  Check(Linker().addObjectFile(tracker, Checked(llvm::orc::SimpleCompiler(*machine)(module))));
  return Checked(Linker().lookup(name)).toPtr<NativeCode::Entry>();
}

}  // namespace

NativeCode Compile(const Code& code) {
  const llvm::orc::ResourceTrackerSP tracker = Linker().getMainJITDylib().createResourceTracker();
  NativeCode native{.owner = std::shared_ptr<void>(nullptr, [tracker](void* /*none*/) {
                      llvm::consumeError(tracker->remove());
                    })};
  const bool gather_into_vectors = code.lanes == 1 && !WaitsOnItself(code);
  native.entry = Emit(code, [&](const ModuleWriter& write) {
    return CompileModule(write, gather_into_vectors, tracker);
  });
  return native;
}

}  // namespace hooke
