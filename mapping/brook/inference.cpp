#include "mapping/brook/inference.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "mapping/brook/affine.hpp"
#include "mapping/brook/flatten.hpp"
#include "mapping/stencil/grid.hpp"

namespace wafersim::brook {
namespace {

using stencil::NodeId;
using stencil::Point;
using Role = Formal::Role;

/// Takes the multiple of `unit` that is nearest to `value` out of it.
std::int64_t take_nearest(long double& value, std::int64_t unit) {
  const long double count = std::round(value / unit);
  value -= count * unit;
  return static_cast<std::int64_t>(count);
}

class Inference {
 public:
  Inference(Kernel& kernel, const std::vector<Argument>& arguments, const CompileOptions& options)
      : kernel_(kernel), arguments_(arguments), options_(options), uses_(arguments.size()) {}

  void run() {
    const std::array cell{builder_.index(0), builder_.index(1), builder_.index(2),
                          builder_.constant(ir::Type::i64, memory_start)};
    const auto stored = flatten(
        kernel_.function, cell, [&](const ir::Instruction& load, NodeId at) { return read(load, at); }, builder_);
    for (const bool last : {false, true}) {
      for (std::size_t i = 0; i < arguments_.size(); ++i) {
        if ((arguments_[i].role == Role::accumulator) == last) list(arguments_[i], uses_[i]);
      }
    }
    for (const int slot : kernel_.output_slots) {
      kernel_.body.results.push_back(stored.at(memory_start + slot * slot_bytes));
    }
    kernel_.body = builder_.finish(kernel_.body);
    for (stencil::Tap& tap : kernel_.body.taps) {  // until here, a tap's input was its slot
      tap.input = std::ranges::find(kernel_.input_slots, static_cast<int>(tap.input)) - kernel_.input_slots.begin();
    }
  }

 private:
  struct Use {
    bool tapped = false;
    std::optional<Parameter> parameter;
  };

  ir::Type type_of(const Argument& argument) const {
    const Scalar scalar = argument.type.scalar;
    return scalar == Scalar::real ? options_.real : scalar == Scalar::wide ? ir::Type::f64 : ir::Type::i32;
  }

  void list(const Argument& argument, const Use& use) {
    if (use.parameter) kernel_.parameters.push_back(*use.parameter);
    const auto add = [&](std::vector<Stream>& streams, std::vector<stencil::Plane>& planes, std::vector<int>& slots) {
      const int lanes = argument.type.lanes;
      streams.push_back({argument.name, static_cast<std::uint32_t>(planes.size()), lanes, argument.role == Role::array,
                         argument.type.scalar == Scalar::natural});
      for (int lane = 0; lane < lanes; ++lane) {
        planes.push_back(
            {lanes == 1 ? argument.name : fmt::format("{}.{}", argument.name, "xyzw"[lane]), type_of(argument)});
        slots.push_back(argument.first_slot + lane);
      }
    };
    const bool gather = argument.role == Role::array && !use.parameter && (use.tapped || argument.sizes[0] == 0);
    if (gather || argument.role == Role::stream || argument.role == Role::accumulator) {
      add(kernel_.inputs, kernel_.body.inputs, kernel_.input_slots);
      kernel_.input_ranks.resize(kernel_.input_slots.size(), rank_of(argument));
    } else if (argument.role != Role::output) {
      kernel_.parameter_names.push_back(argument.name);
    }
    if (argument.role == Role::output || argument.role == Role::accumulator) {
      add(kernel_.outputs, kernel_.body.outputs, kernel_.output_slots);
    }
  }

  static int rank_of(const Argument& argument) { return argument.sizes.empty() ? 3 : std::ssize(argument.sizes); }

  [[noreturn]] void refuse_gather(std::string_view cause) const {
    refuse("{}: this gather is no stencil: {}", where_, cause);
  }

  NodeId read(const ir::Instruction& load, NodeId address) {
    where_ = kernel_.function.where(load.location);
    const std::vector<AffineCase> cases = affine_.of(address);
    if (cases.empty())
      refuse_gather("its index must be indexof plus a constant, and cannot depend on a stream's values");
    NodeId value = read_at(cases.back().value);
    for (std::size_t i = cases.size() - 1; i-- > 0;) {
      NodeId chosen = read_at(cases[i].value);
      for (const auto& [condition, holds] : cases[i].given) {
        chosen = builder_.apply({ir::Opcode::select, builder_[value].type()}, condition, holds ? chosen : value,
                                holds ? value : chosen);
      }
      value = chosen;
    }
    return builder_.apply({ir::Opcode::copy, load.type()}, value);
  }

  NodeId read_at(const Affine& address) {
    long double rest = address.constant - memory_start;
    const std::int64_t slot = std::abs(rest) < most_slots * slot_bytes ? take_nearest(rest, slot_bytes) : -1;
    const auto argument = std::ranges::find_if(
        arguments_, [&](const Argument& a) { return slot >= a.first_slot && slot < a.first_slot + a.type.lanes; });
    if (argument == arguments_.end()) refuse_gather("its offset is too large");
    std::array<std::int64_t, 3> element{};
    std::array<long double, 3> slope{};
    for (int axis = rank_of(*argument); axis-- > 0;) {
      Point step;
      step[axis] = 1;
      element[axis] = take_nearest(rest, place_in_slot(step));
      slope[axis] = place_in_slot(step);
    }
    Use& use = uses_[argument - arguments_.begin()];
    if (address.is_constant()) return parameter_element(*argument, use, element, slot, address.constant);
    if (address.slope != slope) refuse_gather("each index must be indexof's along the same axis, plus a constant");
    if (std::ranges::any_of(element, [](std::int64_t offset) { return std::abs(offset) > most_reach; })) {
      refuse_gather(fmt::format("it reaches more than {} cells", most_reach));
    }
    if (use.parameter) refuse_fixed_cell(*argument);
    use.tapped = true;
    if (argument->role == Role::array) note_dimensions(*argument);
    const Point offset{static_cast<int>(element[0]), static_cast<int>(element[1]), static_cast<int>(element[2])};
    return builder_.tap({static_cast<std::uint32_t>(slot), offset}, type_of(*argument));
  }

  void note_dimensions(const Argument& gather) {
    const int before = std::exchange(kernel_.dimensions, rank_of(gather));
    if (before != 0 && before != kernel_.dimensions) {
      refuse_gather(fmt::format("'{}' is {}D, and an earlier gather {}D", gather.name, kernel_.dimensions, before));
    }
  }

  [[noreturn]] void refuse_fixed_cell(const Argument& argument) const {
    refuse_gather(fmt::format("it reads a fixed cell of '{}'; leave edges to --boundary, and give a table its size",
                              argument.name));
  }

  NodeId parameter_element(const Argument& argument, Use& use, std::array<std::int64_t, 3> element, std::int64_t slot,
                           ir::Bits address) {
    const bool unsized = std::ranges::contains(argument.sizes, 0);
    if (use.tapped || (unsized && argument.sizes.size() > 1)) refuse_fixed_cell(argument);
    if (!use.parameter) use.parameter = ask_for(argument);
    std::int64_t place = 0;
    for (std::size_t axis = argument.sizes.size(); axis-- > 0;) {
      const std::int64_t size = use.parameter->shape[argument.sizes.size() - 1 - axis];
      if (element[axis] < 0 || element[axis] >= size) {
        refuse("{}: index {} is outside '{}', whose size is {}", where_, element[axis], argument.name, size);
      }
      place = place * size + element[axis];
    }
    const double value = use.parameter->values[place * argument.type.lanes + slot - argument.first_slot];
    const ir::Type type = type_of(argument);
    const ir::Bits bits = *stencil::bits_of(value, type, argument.type.scalar == Scalar::natural);
    kernel_.constants[address] = {type, bits};
    return builder_.constant(type, bits);
  }

  Parameter ask_for(const Argument& argument) const {
    Parameter parameter{argument.name,
                        type_of(argument),
                        {argument.sizes.rbegin(), argument.sizes.rend()},
                        argument.role == Role::iterator};
    if (argument.type.lanes > 1) parameter.shape.push_back(argument.type.lanes);
    if (parameter.count() > slot_pitch / 2) refuse("{}: the table '{}' is too large", where_, argument.name);
    std::vector<double> values = options_.values_of(parameter);
    if (parameter.count() == 0)
      parameter.shape[0] = std::max<std::int64_t>(1, std::ssize(values) / argument.type.lanes);
    if (values.size() == 1) values.resize(parameter.count(), values[0]);
    if (std::ssize(values) != parameter.count()) {
      refuse("the parameter '{}' holds {} values, but {} were given", argument.name, parameter.count(), values.size());
    }
    for (const double value : values) {
      if (!stencil::bits_of(value, parameter.type, argument.type.scalar == Scalar::natural)) {
        refuse("the parameter '{}' is of type {}, which cannot hold {}", argument.name, to_string(argument.type),
               value);
      }
    }
    parameter.values = std::move(values);
    return parameter;
  }

  Kernel& kernel_;
  const std::vector<Argument>& arguments_;
  const CompileOptions& options_;
  std::vector<Use> uses_;
  stencil::BodyBuilder builder_;
  AffineForms affine_{builder_};
  std::string where_;  ///< of the load being read
};

}  // namespace

void infer_stencil(Kernel& kernel, const std::vector<Argument>& arguments, const CompileOptions& options) {
  Inference(kernel, arguments, options).run();
}

}  // namespace wafersim::brook
