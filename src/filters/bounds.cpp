#include "filters/bounds.hpp"

namespace kith {

Bounds::Bounds(Definition metric, Parameters const& with, Format const& format,
               std::int64_t dimension)
    : definition(metric), parameters(with), limit(format.norm_limit()), largest_norm(limit),
      gamma(format.sum_error(format.depth(dimension))),
      delta(static_cast<double>(dimension + 16) * 0x1p-52), epsilon(std::ldexp(1.01, -format.bits)),
      eta(format.underflow() * std::sqrt(static_cast<double>(dimension))),
      lambda(std::fmax(epsilon, std::fmin(0.25 / static_cast<double>(dimension), 64 * epsilon))) {
  bounds_above = !format.is_int8();
  counts_bits = format.counts_bits;
  visit(definition, [&](auto it) {
    form = it.form;
    key_factor = it.key_factor;
    embedding_error = it.embedding_error;
    if constexpr (decltype(it)::form == Form::direct) {
      gamma = it.relative_error(parameters);
    }
  });
}

} // namespace kith
