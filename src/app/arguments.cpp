#include "app/arguments.hpp"

#include "app/deck.hpp"
#include "app/units.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <charconv>

namespace kith::app {
namespace {

/// An option whose text `take` checks and stores. It throws an Error that says what is wrong.
CLI::Option* add(CLI::App& command, std::string const& name, std::string const& value_name,
                 std::string const& help, std::function<void(std::string const&)> const& take) {
  auto const checked = [name, take](std::string const& text) {
    try {
      take(text);
    } catch (Error const& error) {
      throw CLI::ValidationError(name, error.what());
    }
  };
  return command.add_option_function<std::string>(name, checked, help)->type_name(value_name);
}

/// Decimal, whatever zeros lead it.
template <class Integer>
auto count_into(Integer& count, Integer least = 1) {
  return [&count, least](std::string const& text) {
    char const* const end = text.data() + text.size();
    auto const [stop, error] = std::from_chars(text.data(), end, count);
    if (error != std::errc() || stop != end || count < least) {
      throw Error(fmt::format("\"{}\" is not a whole number from {} up.", text, least));
    }
  };
}

/// An empty name is most often a shell variable that was not set.
std::string check_name(std::string const& name) {
  return name.empty() ? "the file name is empty." : "";
}

template <class Names>
CLI::Option* add_file(CLI::App& command, std::string const& name, Names& names,
                      std::string const& help) {
  return command.add_option(name, names, help)->type_name("FILE")->check(check_name);
}

void add_common(CLI::App& command, Arguments& to) {
  command.add_option("--columns", to.columns, "The coordinates: names, numbers from 0, ranges")
      ->type_name("LIST");
  add(command, "--threads", "N", "Threads of each rank [its share of the cores]",
      count_into(to.threads));
}

void add_search(CLI::App& command, Arguments& to) {
  add_file(command, "--ref", to.references, "The references; several files are one set");
  add_file(command, "--query", to.queries, "The queries [the references themselves]");
  add(command, "-k", "K", "How many neighbours each query gets", count_into(to.k));
  add(command, "--metric", "NAME", "cosine, inner_product, manhattan and others [euclidean]",
      [&to](std::string const& name) { to.metric = metric_named(name); });
  command.add_flag("--include-self", to.include_self,
                   "Without --query, put each point first among its own neighbours");
  add_file(command, "--out", to.out, "Indices (.npy, .ivecs), or all (.h5, .csv) [CSV on stdout]");
  add_file(command, "--distances", to.distances, "Distances (.npy, .fvecs)");
  add(command, "--distance-type", "TYPE", "float32 or float64 [float64 for float64 and text input]",
      [&to](std::string const& name) {
        if (name != "float32" && name != "float64") {
          throw Error(fmt::format("\"{}\" is neither float32 nor float64.", name));
        }
        to.distance_type = name == "float32" ? ElementType::float32 : ElementType::float64;
      });
  add_file(command, "--report", to.report, "The plan and the times, as JSON");
  add_file(command, "--deck", to.deck, "Options from a TOML file; flags override it");
  add_common(command, to);
}

/// Options that change how the answer is reached, and never the answer.
void add_running(CLI::App& command, Arguments& to) {
  command.option_defaults()->group("Running");
  add(command, "--memory", "SIZE", "The most memory for each rank's buffers [most of what is free]",
      [&to](std::string const& text) {
        to.memory = parse_size(text).value_or(0);
        if (to.memory == 0) {
          throw Error(fmt::format("\"{}\" is not a size, such as 512MB or 8GiB.", text));
        }
      });
  add(command, "--batch", "N", "The most queries in a batch", count_into(to.batch));
  add(command, "--filter", "NAME", "wgmma, avx2, portable, none and others [automatic]",
      [&to](std::string const& name) { to.filter = filter_named(name); });
  add(command, "--gpu-aware-mpi", "WHEN", "Hand GPU memory to MPI: on, off or auto [auto]",
      [&to](std::string const& when) {
        if (when != "on" && when != "off" && when != "auto") {
          throw Error(fmt::format("\"{}\" is not on, off or auto.", when));
        }
        to.gpu_aware_mpi = when == "auto" ? std::nullopt : std::optional(when == "on");
      });
  command.add_flag("--dry-run", to.dry_run, "Print the plan, and do not search");
  command.add_flag("--resume", to.resume, "Go on from the checkpoint, if there is one");
  add(command, "--checkpoint-every", "SECONDS", "How often finished batches are kept [5]",
      count_into<std::int64_t>(to.checkpoint_seconds, 0));
  command.add_flag("--quiet", to.quiet, "No progress and no closing line");
}

/// Gives the deck's values to the options that the command line left alone.
void apply_deck(CLI::App& command, std::string const& path) {
  for (auto const& [key, values] : read_deck(path)) {
    CLI::Option* const option = command.get_option_no_throw((key.size() == 1 ? "-" : "--") + key);
    if (option == nullptr || option == command.get_help_ptr() || key == "deck") {
      throw Error(fmt::format("{}: there is no key \"{}\". The keys are the options that "
                              "`kith {} --help` lists.",
                              path, key, command.get_name()));
    }
    // CLI11 reads a key that stands alone as true.
    if (option->get_expected_min() > 0 && (values.empty() || values.front() == "true")) {
      throw Error(fmt::format("{}: the key \"{}\" needs a value.", path, key));
    }
    try {
      if (option->empty()) {
        option->add_result(values)->run_callback();
      }
    } catch (CLI::Error const& error) {
      throw Error(fmt::format("{}: {}", path, error.what()));
    }
  }
}

void check_search(Arguments const& arguments) {
  if (arguments.references.empty()) {
    throw Error("search needs references. Give --ref FILE.");
  }
  if (arguments.k == 0) {
    throw Error("search needs a number of neighbours. Give -k K.");
  }
  if (arguments.include_self && !arguments.queries.empty()) {
    throw Error("--include-self is for a search without --query. Leave one of them out.");
  }
}

} // namespace

Settings Arguments::settings() const {
  auto const text = [](auto const& value) { return fmt::format("{}", value); };
  return {{"the command", command == Command::search ? "search" : "info"},
          {"--ref", fmt::format("{}", fmt::join(references, " "))},
          {"--query", fmt::format("{}", fmt::join(queries, " "))},
          {"--columns", columns},
          {"-k", text(k)},
          {"--metric", text(name_of(metric))},
          {"--include-self", text(include_self)},
          {"--out", out},
          {"--distances", distances},
          {"--distance-type", distance_type ? text(name_of(*distance_type)) : ""},
          {"--report", report},
          {"--filter", text(name_of(filter))},
          {"--memory", text(memory)},
          {"--batch", text(batch)},
          {"--gpu-aware-mpi", gpu_aware_mpi ? text(*gpu_aware_mpi) : ""},
          {"--dry-run", text(dry_run)},
          {"--resume", text(resume)},
          {"--checkpoint-every", text(checkpoint_seconds)}};
}

std::optional<Arguments> parse_arguments(int argc, char** argv, bool print_help) {
  Arguments arguments;
  CLI::App program("Exact k-nearest-neighbour search, on one core or many GPUs.", "kith");
  program.set_version_flag("--version", "kith " KITH_VERSION);
  program.require_subcommand(0, 1);
  CLI::App& search = *program.add_subcommand("search", "Find each query's k nearest references");
  add_search(search, arguments);
  add_running(search, arguments);
  CLI::App& info = *program.add_subcommand("info", "Describe a file, or this build and machine");
  add_file(info, "file", arguments.references, "The points to describe");
  add_common(info, arguments);

  try {
    program.parse(argc, argv);
  } catch (CLI::Success const& request) {
    if (print_help) {
      program.exit(request);
    }
    return std::nullopt;
  } catch (CLI::ParseError const& error) {
    std::string const message = error.what();
    throw Error(message.back() == '.' ? message : message + ". See --help.");
  }
  if (search) {
    arguments.command = Command::search;
    if (!arguments.deck.empty()) {
      apply_deck(search, arguments.deck);
    }
    check_search(arguments);
  } else if (!info) {
    throw Error("give a command: search or info. See --help.");
  }
  return arguments;
}

} // namespace kith::app
