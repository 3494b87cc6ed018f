#include "world.hpp"

#include <cmath>

namespace kith::test {
namespace {

class DistributedFaults : public ::testing::Test {
protected:
  DistributedIndex<> index(Options const& options = {}) const {
    return {MPI_COMM_WORLD, {}, even_part(references), options, {{}, 16}};
  }

  PointSet references = gaussian(ElementType::float32, 200, 4, 1);
  PointSet queries = gaussian(ElementType::float32, 80, 4, 2);
};

TEST_F(DistributedFaults, ABadReferenceOnOneRankIsThrownOnAll) {
  references.set(198, 2, NAN);
  EXPECT_THROW(index(), BadValue);
  EXPECT_TRUE(holds(error_of([&] { index(); }), "references, row 198, column 2"));
}

TEST_F(DistributedFaults, ABadQueryInALateBatchLeavesTheIndexUsable) {
  auto const all = index();
  queries.set(70, 1, HUGE_VAL);
  EXPECT_TRUE(
      holds(error_of([&] { all.search({}, even_part(queries), 3); }), "queries, row 70, column 1"));
  EXPECT_TRUE(same(answer_of(all.search({}, part(queries, {0, 9}), 3)),
                   oracle::search(references, queries.slice(0, 9), 3)));
}

TEST_F(DistributedFaults, AnOverflowAtOneOwnerIsThrownOnAll) {
  queries.set(79, 0, 3e38);
  queries.set(79, 1, 3e38);
  EXPECT_TRUE(holds(error_of([&] { index().search({}, even_part(queries), 3); }), "query 79"));
}

TEST_F(DistributedFaults, AFailedAllocationOnOneRankIsThrownOnAll) {
  Points many = part(queries, {0, 1});
  many.row_stride = 0;
  many.rows = is_last() ? std::int64_t{1} << 50 : 1;
  EXPECT_TRUE(holds(error_of([&] { index().search({}, many, 3); }), "out of memory"));
}

TEST_F(DistributedFaults, KIsCheckedAgainstAllReferences) {
  EXPECT_TRUE(holds(error_of([&] { index().search({}, even_part(queries), 201); }), "only 200"));
  EXPECT_TRUE(holds(error_of([&] { index().search({}, 200); }), "only 199"));
}

TEST_F(DistributedFaults, TooLittleMemoryNamesTheLeastThatWorks) {
  Options options;
  options.working_memory = 100;
  std::string const message = error_of([&] { index(options).search({}, 150); });
  options.working_memory = std::stoul(message.substr(message.rfind(' ')));
  Range const mine = even_slice(references);
  EXPECT_TRUE(same(answer_of(index(options).search({}, 150)),
                   oracle::search(references, 150, Self::exclude).slice(mine.first, mine.count)));
}

TEST_F(DistributedFaults, RanksMustAgree) {
  if (ranks() == 1) {
    GTEST_SKIP() << "needs several ranks";
  }
  EXPECT_TRUE(holds(error_of([&] { index({is_last() ? Metric::cosine : Metric::euclidean}); }),
                    "the metric is \"cosine\""));
  EXPECT_TRUE(holds(error_of([&] { index().search({}, is_last() ? 4 : 3); }), "k is \"4\""));
  EXPECT_TRUE(holds(error_of([&] {
                      is_last() ? index().search({}, 3) : index().search({}, even_part(queries), 3);
                    }),
                    "the query set"));
  Options overlapping;
  overlapping.index_offset = my_rank();
  EXPECT_TRUE(holds(error_of([&] { index(overlapping); }), "also used on rank 0"));
  if (is_last()) {
    references = gaussian(ElementType::float32, 200, 5, 1);
  }
  EXPECT_TRUE(holds(error_of([&] { index(); }), "5 columns of float32 here, but 4"));
}

TEST_F(DistributedFaults, ANullCommunicatorIsRefused) {
  EXPECT_THROW(DistributedIndex<>(MPI_COMM_NULL, {}, points_of(references)), Error);
}

} // namespace
} // namespace kith::test
