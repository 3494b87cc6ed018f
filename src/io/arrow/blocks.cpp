#include "io/arrow/blocks.hpp"

#include "base/narrow.hpp"
#include "io/arrow/messages.hpp"
#include "io/basics.hpp"
#include "io/limits.hpp"

#include <arrow/io/file.h>
#include <arrow/ipc/message.h>
#include <arrow/ipc/reader.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>

#include <utility>

namespace kith::io {
namespace {

/// What both formats need of the library.
class FileBlocks : public Blocks {
protected:
  explicit FileBlocks(InputFile const& file)
      : path_(file.path()), file_(take(arrow::io::ReadableFile::Open(path_, pool()))) {}

  /// Arrow's own allocator would keep what it frees, beyond --memory.
  static arrow::MemoryPool* pool() { return arrow::system_memory_pool(); }

  [[noreturn]] void fail_as_damaged(std::string_view reason) const {
    reason = reason.substr(0, std::min<std::size_t>(reason.find('\n'), 200));
    fail(path_, "Arrow's library cannot read the file, which may be damaged: {}{}", reason,
         ends_with(reason, ".") ? "" : ".");
  }
  void check(arrow::Status const& status) const {
    if (!status.ok()) {
      fail_as_damaged(status.message());
    }
  }
  template <class Value>
  Value take(arrow::Result<Value> result) const {
    check(result.status());
    return std::move(result).ValueUnsafe();
  }
  /// The Parquet library lets some of its exceptions out.
  template <class Function>
  auto guarded(Function const& function) const {
    try {
      return function();
    } catch (parquet::ParquetException const& error) {
      fail_as_damaged(error.what());
    }
  }

  void add_block(std::int64_t rows) {
    if (rows < 0 || rows > INT64_MAX / 1024 - starts.back()) {
      fail_as_damaged(fmt::format("it claims {} rows", rows));
    }
    starts.push_back(starts.back() + rows);
  }

  std::string path_;
  std::shared_ptr<arrow::io::ReadableFile> file_;
};

void add_leaves(parquet::arrow::SchemaField const& field, std::vector<int>& leaves) {
  if (field.is_leaf()) {
    leaves.push_back(field.column_index);
  }
  for (parquet::arrow::SchemaField const& child : field.children) {
    add_leaves(child, leaves);
  }
}

class ParquetBlocks final : public FileBlocks {
public:
  explicit ParquetBlocks(InputFile& file) : FileBlocks(file) {
    if (file.size() < 12 || file.read(file.size() - 4, 4) != "PAR1") {
      fail(path_, "the file lacks the end of a Parquet file, so it is cut short or is not what its "
                  "name says. Copy or write it again.");
    }
    guarded([&] {
      metadata_ = parquet::ReadMetaData(file_);
      for (int group = 0; group < metadata_->num_row_groups(); ++group) {
        add_block(metadata_->RowGroup(group)->num_rows());
      }
      check(reader(1)->GetSchema(&schema));
    });
    parallel = true;
  }

  Next open(std::size_t block, std::vector<int> const& fields, std::int64_t step) override {
    return guarded([&]() -> Next {
      std::shared_ptr const file = reader(step);
      std::vector<int> leaves;
      for (int const field : fields) {
        add_leaves(file->manifest().schema_fields.at(to_size(field)), leaves);
      }
      std::shared_ptr const batches =
          take(file->GetRecordBatchReader({narrow<int>(block)}, leaves));
      return [this, held = std::pair(file, batches)] {
        Batch batch = guarded([&] { return take(held.second->Next()); });
        check(batch ? batch->Validate() : arrow::Status::OK());
        return batch;
      };
    });
  }

private:
  std::unique_ptr<parquet::arrow::FileReader> reader(std::int64_t step) const {
    // Page by page, since a row group may have gigabytes.
    parquet::ReaderProperties pages(pool());
    pages.enable_buffered_stream();
    pages.set_buffer_size(16384);
    pages.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties batches(false);
    batches.set_pre_buffer(false);
    batches.set_batch_size(step);
    parquet::arrow::FileReaderBuilder builder;
    check(builder.Open(file_, pages, metadata_));
    return take(builder.memory_pool(pool())->properties(batches)->Build());
  }

  std::shared_ptr<parquet::FileMetaData> metadata_;
};

/// The messages of a stream that start at these offsets.
class ChosenMessages final : public arrow::ipc::MessageReader {
public:
  ChosenMessages(std::shared_ptr<arrow::io::RandomAccessFile> file,
                 std::vector<ArrowMessage> messages)
      : file_(std::move(file)), messages_(std::move(messages)) {}

  arrow::Result<std::unique_ptr<arrow::ipc::Message>> ReadNextMessage() override {
    if (next_ == messages_.size()) {
      return nullptr;
    }
    ArrowMessage const& message = messages_[next_++];
    ARROW_ASSIGN_OR_RAISE(auto const stream,
                          arrow::io::RandomAccessFile::GetStream(file_, message.offset,
                                                                 message.end - message.offset));
    return arrow::ipc::ReadMessage(stream.get(), arrow::system_memory_pool());
  }

private:
  std::shared_ptr<arrow::io::RandomAccessFile> file_;
  std::vector<ArrowMessage> messages_;
  std::size_t next_ = 0;
};

class ArrowBlocks final : public FileBlocks {
public:
  explicit ArrowBlocks(InputFile& file) : FileBlocks(file), has_footer_(has_arrow_footer(file)) {
    for (ArrowMessage const& message : arrow_messages(file)) {
      (message.rows < 0 ? preludes_ : batches_).push_back(message);
      if (message.rows >= 0) {
        add_block(message.rows);
      }
    }
    schema = has_footer_ ? file_reader({})->schema() : stream_reader(preludes_, {})->schema();
  }

  Next open(std::size_t block, std::vector<int> const& fields, std::int64_t /*step*/) override {
    Batch batch;
    if (has_footer_) {
      // Opening reads the footer and the dictionaries, which is too much for each batch.
      if (!reader_ || fields != fields_) {
        reader_ = file_reader(fields);
        fields_ = fields;
      }
      batch = take(reader_->ReadRecordBatch(narrow<int>(block)));
    } else {
      std::vector<ArrowMessage> messages;
      std::copy_if(
          preludes_.begin(), preludes_.end(), std::back_inserter(messages),
          [&](ArrowMessage const& other) { return other.offset < batches_[block].offset; });
      messages.push_back(batches_[block]);
      batch = take(stream_reader(std::move(messages), fields)->Next());
    }
    check(batch ? batch->ValidateFull() : arrow::Status::OK());
    return [batch]() mutable { return std::exchange(batch, nullptr); };
  }

private:
  static arrow::ipc::IpcReadOptions options_for(std::vector<int> const& fields) {
    auto options = arrow::ipc::IpcReadOptions::Defaults();
    options.included_fields = fields;
    options.memory_pool = pool();
    options.use_threads = false;
    return options;
  }

  std::shared_ptr<arrow::ipc::RecordBatchFileReader>
  file_reader(std::vector<int> const& fields) const {
    return take(arrow::ipc::RecordBatchFileReader::Open(file_, options_for(fields)));
  }

  std::shared_ptr<arrow::RecordBatchReader> stream_reader(std::vector<ArrowMessage> messages,
                                                          std::vector<int> const& fields) const {
    return take(arrow::ipc::RecordBatchStreamReader::Open(
        std::make_unique<ChosenMessages>(file_, std::move(messages)), options_for(fields)));
  }

  bool has_footer_;
  std::vector<ArrowMessage> preludes_; ///< A stream's schema and dictionaries.
  std::vector<ArrowMessage> batches_;
  std::shared_ptr<arrow::ipc::RecordBatchFileReader> reader_;
  std::vector<int> fields_; ///< Those that it reads.
};

} // namespace

std::unique_ptr<Blocks> parquet_blocks(InputFile& file) {
  return std::make_unique<ParquetBlocks>(file);
}

std::unique_ptr<Blocks> arrow_blocks(InputFile& file) {
  return std::make_unique<ArrowBlocks>(file);
}

} // namespace kith::io
