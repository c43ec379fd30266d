// Times scoring through the C and C++ interfaces, on one thread. benches/scoring.sh builds and runs it.
// Usage: scoring TABLE MODEL...     A MODEL named *.onnx or *.lightgbm is a peer's.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <roirisk.hpp>
#include <sstream>

#ifdef WITH_PEERS
#include <LightGBM/c_api.h>
#include <onnxruntime_cxx_api.h>
#endif

namespace {

using Clock = std::chrono::steady_clock;
using roirisk::detail::call;

// The lung table: patient, roi, x, y, z, label, then the features.
struct Table {
  std::vector<std::string> columns;
  std::vector<double> features, xyz_mm;

  explicit Table(const char *path) {
    std::ifstream file(path);
    bool is_header = true;
    for (std::string line, cell; std::getline(file, line); is_header = false) {
      std::istringstream cells(line);
      for (size_t column = 0; std::getline(cells, cell, ','); column++) {
        if (is_header && column > 5) columns.push_back(cell);
        if (!is_header && column > 1 && column != 5) (column < 5 ? xyz_mm : features).push_back(std::stod(cell));
      }
    }
  }

  size_t width() const { return columns.size(); }
  // A patient of any size is that many consecutive nodules.
  size_t patients(size_t rois) const { return std::clamp<size_t>(200 / rois, 1, xyz_mm.size() / 3 / rois); }
  roirisk::View<const double> rows(size_t patient, size_t rois) const {
    return {&features[patient * rois * width()], rois * width()};
  }
  roirisk::View<const double> positions(size_t patient, size_t rois) const {
    return {&xyz_mm[patient * rois * 3], rois * 3};
  }
};

double microseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

// Microseconds for each of `count` calls, in the quickest of many passes.
template <class Work>
double time_of(size_t count, Work work) {
  double best = INFINITY, spent = 0;
  for (int pass = 0; pass < 2 || spent < 1e5; pass++) {
    const auto start = Clock::now();
    for (size_t k = 0; k < count; k++) work(k);
    const double taken = microseconds_since(start);
    best = std::min(best, taken);
    spent += taken;
  }
  return best / count;
}

// The longest that a request to cancel would wait: the widest gap between callbacks, in the best of two runs.
template <class Work>
double longest_silence(roirisk::Scorer &scorer, Work work) {
  double best = INFINITY, longest;
  Clock::time_point last;
  const auto hear = [&](double) {
    longest = std::max(longest, microseconds_since(std::exchange(last, Clock::now())));
    return roirisk::Progress::Continue;
  };
  scorer.set_progress(hear);
  for (int run = 0; run < 2; run++) {
    longest = 0;
    last = Clock::now();
    work();
    hear(1);
    best = std::min(best, longest);
  }
  scorer.set_progress(nullptr);
  return best;
}

void print_figure(double microseconds) { std::printf(microseconds < 100 ? " %.3g |" : " %.0f |", microseconds); }

void time_features(const roirisk::Model &model, const Table &table, const Table &with_gaps, size_t rois) {
  const size_t count = table.patients(rois);
  roirisk::Scorer scorer(model, table.columns);
  std::vector<int32_t> labels(rois);
  std::vector<double> risks(rois);
  std::vector<roirisk::Patient> patients, biopsied;
  for (size_t p = 0; p < count; p++) {
    patients.emplace_back(table.width(), table.rows(p, rois), table.positions(p, rois));
    biopsied.emplace_back(table.width(), table.rows(p, rois), table.positions(p, rois))
        .set_known_label(0, ROIRISK_LABEL_POSITIVE);
  }
  const auto short_way = [&](const Table &from) {
    return time_of(count, [&](size_t p) {
      call(roirisk_score, scorer.get(), rois, from.rows(p, rois).data(), from.positions(p, rois).data(), labels.data(),
           risks.data());
    });
  };
  print_figure(short_way(table));
  print_figure(
      time_of(count, [&](size_t p) { scorer.score(table.rows(p, rois), table.positions(p, rois), labels, risks); }));
  print_figure(short_way(with_gaps));
  print_figure(time_of(count, [&](size_t p) { scorer.score(patients[p]); }));
  print_figure(time_of(count, [&](size_t p) { scorer.score(biopsied[p]); }));
  print_figure(time_of(count, [&](size_t p) { scorer.explain(patients[p]); }));
  print_figure(time_of(count, [&](size_t p) { scorer.biopsy_value(patients[p], 0); }));
  print_figure(longest_silence(scorer, [&] {
    scorer.score(with_gaps.rows(0, rois), with_gaps.positions(0, rois), labels, risks);
    scorer.score(patients[0]);
  }));
}

void time_model(const std::filesystem::path &path, const Table &table) {
  Table with_gaps = table;
  for (size_t at = 0; at < with_gaps.features.size(); at += 5) with_gaps.features[at] = NAN;
  const auto model = roirisk::Model::load_file(path.string());
  const double load = time_of(1, [&](size_t) { roirisk::Model::load_file(path.string()); });
  const bool enumerates = model.integer(ROIRISK_CARD_MAX_ROIS) < 1900;
  for (const size_t rois : {1, 4, 16, enumerates ? 100 : 1900}) {
    std::printf("| %s | %zu |", path.stem().c_str(), rois);
    print_figure(load);
    time_features(model, table, with_gaps, rois);
    std::printf("\n");
    std::fflush(stdout);
  }
}

#ifdef WITH_PEERS
template <class MakeScorer>
void time_peer(const char *name, const Table &table, double load, MakeScorer scorer_for) {
  for (const size_t rois : {1, 4, 16, 1900}) {
    auto score = scorer_for(rois);
    std::printf("| %s | %zu |", name, rois);
    print_figure(load);
    print_figure(time_of(table.patients(rois), [&](size_t p) { score(table.rows(p, rois).data()); }));
    std::printf(" | | | | | | |\n");
  }
}

// With tensors that are made once, which is its quickest way.
void time_onnx(const char *path, const Table &table) {
  Ort::Env environment(ORT_LOGGING_LEVEL_ERROR);
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1);
  Ort::Session session(environment, path, options);
  const double load = time_of(1, [&](size_t) { Ort::Session loaded(environment, path, options); });
  Ort::AllocatorWithDefaultOptions allocator;
  const Ort::RunOptions run{nullptr};
  time_peer("ONNX Runtime, LDA", table, load, [&](size_t rois) {
    const auto tensor = [&](size_t width) {
      const int64_t shape[] = {int64_t(rois), int64_t(width)};
      return Ort::Value::CreateTensor<float>(allocator, shape, 2);
    };
    Ort::Value features = tensor(table.width());
    float *cells = features.GetTensorMutableData<float>();
    return [&, rois, cells, input = std::move(features), output = tensor(2)](const double *rows) mutable {
      const char *input_name = "X", *output_name = "probabilities";
      std::copy_n(rows, rois * table.width(), cells);
      session.Run(run, &input_name, &input, 1, &output_name, &output, 1);
    };
  });
}

void time_lightgbm(const char *path, const Table &table) {
  const auto check = [](int status) {
    if (status) throw std::runtime_error(LGBM_GetLastError());
  };
  BoosterHandle booster = nullptr;
  FastConfigHandle prepared;
  int trees;
  check(LGBM_SetMaxThreads(1));
  const double load = time_of(
      1, [&](size_t) { check(LGBM_BoosterFree(booster) || LGBM_BoosterCreateFromModelfile(path, &trees, &booster)); });
  check(LGBM_BoosterPredictForMatSingleRowFastInit(booster, C_API_PREDICT_NORMAL, 0, -1, C_API_DTYPE_FLOAT64,
                                                   table.width(), "num_threads=1", &prepared));
  time_peer("LightGBM", table, load, [&](size_t rois) {
    return [&, rois](const double *rows) {
      double risk;
      int64_t written;
      for (size_t roi = 0; roi < rois; roi++)
        check(LGBM_BoosterPredictForMatSingleRowFast(prepared, rows + roi * table.width(), &written, &risk));
    };
  });
  check(LGBM_FastConfigFree(prepared) || LGBM_BoosterFree(booster));
}
#endif

}  // namespace

int main(int argc, char **argv) try {
  if (argc < 3) throw std::invalid_argument("usage: scoring TABLE MODEL...");
  const Table table(argv[1]);
  std::printf(
      "Microseconds for one patient\n\n"
      "| Model | ROIs | Load | Score, C | Score, C++ | A fifth missing | Whole result | Known label | Explanation "
      "| Biopsy value | Wait to cancel |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|\n");
  for (int m = 2; m < argc; m++) {
    const std::filesystem::path path = argv[m];
    if (path.extension() == ".model") time_model(path, table);
#ifdef WITH_PEERS
    if (path.extension() == ".onnx") time_onnx(argv[m], table);
    if (path.extension() == ".lightgbm") time_lightgbm(argv[m], table);
#endif
  }
} catch (const std::exception &error) {
  std::fprintf(stderr, "\n%s\n", error.what());
  return 1;
}
