// Runs a user's program, and checks each call of its kernel against the interpreter.
#include <sys/wait.h>

#include <algorithm>
#include <cstring>

#include "engine/error.hpp"
#include "engine/hash.hpp"
#include "mapping/ir/child.hpp"
#include "mapping/ir/front_end.hpp"
#include "mapping/ir/toolchain.hpp"

namespace wafersim::ir {
namespace {

/// All that a call does.
struct Effect {
  Bits result = 0;
  std::vector<Memory::Run> stores;
  std::uint64_t wild_stores = 0;

  bool operator==(const Effect&) const = default;
};

/// The kernel's heap ends with the call, so the program must get no address in it while a block is still in use.
void refuse_escape(const Function& kernel, std::span<const Bits> parameters, Memory& memory, const Effect& effect) {
  const auto found = std::ranges::find(kernel.parameters, heap_name, &Parameter::name);
  if (found == kernel.parameters.end()) return;
  const Address heap = parameters[found - kernel.parameters.begin()];
  // The layout is in lower/library.c.
  if (memory.load(heap, Type::i64) == 0) return;
  const Bits peak = memory.load(heap + 8, Type::i64);
  bool escapes = effect.result - heap <= peak;
  for (const Memory::Run& run : effect.stores) {
    for (std::size_t at = 0; at + 8 <= run.bytes.size(); ++at)
      escapes |= memory.load(run.address + at, Type::i64) - heap <= peak;
  }
  if (escapes) {
    refuse("{}: {} hands the program memory that it got from malloc: allocate it before the call",
           kernel.where(kernel.blocks[0].location), kernel.name);
  }
}

Effect perform(const Function& kernel, std::span<const Bits> arguments, const Child& child, const BackEnd& back_end) {
  Memory memory([&](Address address, Memory::PageBytes bytes) { return child.read(address, bytes); });
  const std::vector<Bits> parameters = bind_parameters(kernel, arguments, memory);
  const Bits result = back_end(parameters, memory);
  Effect effect{kernel.result == none ? 0 : truncate(result, kernel[kernel.result].type()), memory.changes(),
                memory.wild_stores()};
  refuse_escape(kernel, parameters, memory, effect);
  return effect;
}

void judge_ending(int status, const Outcome& outcome, const Function& kernel) {
  const std::string when = fmt::format("after {} call{} of {}{}", outcome.calls, outcome.calls == 1 ? "" : "s",
                                       kernel.name, outcome.verified ? "" : ", whose simulated result was wrong");
  if (WIFSIGNALED(status)) {
    fail(outcome.verified ? Failure::input : Failure::unverified, "the program crashed ({}) {}",
         strsignal(WTERMSIG(status)), when);
  }
  if (status != 0) {
    fail(outcome.calls == 0 ? Failure::input : Failure::unverified, "the program ended with status {} {}",
         WEXITSTATUS(status), when);
  }
  if (outcome.calls == 0) refuse("the program ended without calling {}", kernel.name);
}

}  // namespace

Program::Program(const Sources& sources) {
  auto [kernel, executable] = Toolchain(sources.flags).build(sources.files, sources.kernel);
  kernel_ = std::move(kernel);
  executable_ = std::make_shared<Descriptor>(std::move(executable));
  argv_.push_back(sources.files.front().stem());
  argv_.insert(argv_.end(), sources.arguments.begin(), sources.arguments.end());
}

Outcome Program::run(const BackEnd& back_end) const {
  Interpreter interpreter(kernel_);
  return run(back_end, interpreter);
}

Outcome Program::run(const BackEnd& back_end, Interpreter& interpreter) const {
  const auto passed =
      std::ranges::count_if(kernel_.parameters, [](const Parameter& p) { return p.kind != Parameter::Kind::local; });
  Outcome outcome;
  Child child(*executable_, argv_);
  while (const auto arguments = child.next_call(passed)) {
    const Effect expected = perform(kernel_, *arguments, child, std::bind_front(&Interpreter::run, &interpreter));
    Effect effect = perform(kernel_, *arguments, child, back_end);
    ++outcome.calls;
    outcome.verified &= effect == expected;
    outcome.digest = engine::hash(std::as_bytes(std::span(&effect.result, 1)), outcome.digest);
    for (const auto& run : effect.stores)
      outcome.digest = engine::hash(std::as_bytes(std::span(run.bytes)), outcome.digest);
    if (!child.write(effect.stores) && outcome.verified) {
      refuse("{}: {} stores to read-only memory", kernel_.where(kernel_.blocks[0].location), kernel_.name);
    }
    child.reply(effect.result);
  }
  outcome.operations = interpreter.operations();
  judge_ending(child.finish(), outcome, kernel_);
  return outcome;
}

}  // namespace wafersim::ir
