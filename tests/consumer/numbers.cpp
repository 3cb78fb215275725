// Prints a line of numbers for each result. compare.py asks Python for the same.
#include <Eigen/LU>
#include <iostream>
#include <mixinfer/mixinfer.hpp>

namespace mi = mixinfer;

namespace {

// By value, so that the host's code frees what the library's allocated.
void print(const char* name, mi::Matrix values) {
  const Eigen::IOFormat one_line(17, Eigen::DontAlignCols, " ", " ");
  std::cout << name << ' ' << values.format(one_line) << '\n';
}

void print_counts() {
  const mi::MultinomialMixture truth(mi::Matrix{{0.6, 0.3, 0.1}, {0.2, 0.3, 0.5}},
                                     mi::Vector{{0.7, 0.3}});
  const mi::Counts counts(truth.sample(mi::IntVector::Constant(500, 20), 1));
  print("totals", counts.column_totals());

  const mi::Fit fit = mi::fit(mi::MultinomialMixture::kind(), counts, {.components = 2});
  print("theta", fit.model.theta());
  print("criteria", mi::Vector{{fit.loglik, fit.aic(), fit.bic()}});
  print("covariance", fit.information().inverse());
  print("wald",
        mi::Vector{{mi::test_model(fit, truth, {.statistic = mi::Statistic::wald}).p_value}});
  print("selected", mi::select(counts).best_fit().model.theta());
  print("dirichlet", mi::fit(mi::DirichletMultinomial::kind(), counts).model.theta());
  print("clumped", mi::fit(mi::RandomClumped::kind(), counts).model.theta());

  // The host's own copies of Eigen's kernels, built with other flags, beside the library's.
  const mi::Matrix scores = truth.score(counts);
  print("products", mi::Matrix(scores.transpose() * scores).inverse());
}

void print_wide_counts() {
  mi::Matrix probs(2, 40);
  probs << mi::Vector::LinSpaced(40, 40, 79).transpose(),
      mi::Vector::LinSpaced(40, 79, 40).transpose();
  const mi::MultinomialMixture model(probs / probs.row(0).sum(), mi::Vector{{0.6, 0.4}});
  print("wide", model.information(100).inverse().diagonal());
}

void print_means() {
  const mi::Sample hours{.values = mi::Vector{{0.4, 1.1, 1.9, 2.5, 3.2, 4.8, 7.5, 12, 26, 41, 63}}};
  const mi::MeanInference answer = mi::infer_mean(hours, mi::Family::exponential());
  print("mean", mi::Vector{{answer.estimate, answer.interval.low, answer.interval.high}});
}

void print_study() {
  const mi::BinomialMixture truth(mi::Vector{{0.2, 0.5}}, mi::Vector{{0.6, 0.4}});
  const mi::CountExperiment experiment({.truth = truth, .sizes = {{20, 500}}});
  const mi::Study study = mi::study(experiment, {.replications = 200, .seed = 1});
  print("estimates", study.replications.estimates);
  print("coverage", study.tally.coverage().value);
}

}  // namespace

int main() {
  print_counts();
  print_wide_counts();
  print_means();
  print_study();
}
