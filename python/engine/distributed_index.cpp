#include "engine/answer.hpp"

#include <kith/distributed_index.hpp>

#include <array>

namespace kith::python {
namespace {

class DistributedSearcher : public Searcher {
public:
  DistributedSearcher(Array const& points, Options const& options, Ranks const& ranks)
      : index_(MPI_Comm_f2c(ranks.communicator), ExecutionSpace(), points_of(points), options,
               {ranks.gpu_aware_mpi, ranks.batch}) {
    size = index_.size();
    dimension = index_.dimension();
    index_offset = index_.index_offset();
  }

  // In one piece: a rank that stopped between slices would leave the others waiting.
  Arrays ask(Question question, std::function<void()> const&) const override {
    Points const queries = question.queries != nullptr ? points_of(*question.queries) : Points();
    Arrays answer;
    in_turn([&] { answer = index_.answer(question, queries); });
    return answer;
  }

  std::vector<std::vector<double>> summary() const override { return index_.columns(); }

private:
  Answering<DistributedIndexBase> index_;
};

} // namespace

std::shared_ptr<Searcher> make_distributed_index(Array const& references, Options const& options,
                                                 Ranks const& ranks) {
  std::shared_ptr<Searcher> searcher;
  in_turn([&] { searcher = share(DistributedSearcher(references, options, ranks)); });
  return searcher;
}

std::string mpi_library() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  return text.data();
}

} // namespace kith::python
