#include "engine/shard_search.hpp"

namespace kith {

Method prepare_for(Context const& context, Shard& shard, Shape const& shape, double subsets) {
  Planner& planner = *context.planner;
  Built const before = shard.built();
  Method const method = planner.choose(shape, before, subsets);
  if (method.subsets || shape.queries == 0) {
    shard.check(context.space);
  } else {
    shard.prepare(context, method);
    if (shard.built().tree_fails && !before.tree_fails) {
      return prepare_for(context, shard, shape, subsets);
    }
  }
  planner.note(shape, before, method);
  return method;
}

ShardSearch::ShardSearch(Context const& context, Shard& shard, RestrictedRows const& restricted,
                         Shape shape)
    : shard_(shard), eligible_(context.space, restricted), shape_(shape) {
  shape_.references = shard.references().rows;
  shape_.fraction = eligible_.selectivity().fraction;
  method_ = prepare_for(context, shard, shape_, eligible_.selectivity().subsets);
}

void ShardSearch::nearest(Context const& context, Queries const& queries,
                          Destination const& destination) {
  if (queries.count() == 0) {
    return;
  }
  if (method_.subsets) {
    if (search_subsets(context, queries, destination)) {
      return;
    }
    method_ = prepare_for(context, shard_, shape_);
  }
  shard_.search(context, method_, queries, eligible_, destination);
}

WithinLists ShardSearch::within(Context const& context, Queries const& queries, std::int64_t most) {
  return shard_.search_within(context, method_, queries, eligible_, most);
}

} // namespace kith
