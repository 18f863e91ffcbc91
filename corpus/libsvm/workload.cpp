#include "workload.h"

#include <array>
#include <vector>

#include "svm.h"

constexpr int Features = 24, Clusters = 12, Classes = 3, Training = 1500, Testing = 500;

static double noise() { return (random_below(2048) + random_below(2048) - 2047) / 1024.0; }

int main() {
  std::array<std::array<double, Features>, Clusters> Centres;
  for (auto &Centre : Centres)
    for (double &Value : Centre)
      Value = noise() / 2;
  std::vector<std::array<svm_node, Features + 1>> Points(Training + Testing);
  std::vector<svm_node *> Rows;
  std::vector<double> Labels, Amounts;
  for (auto &Point : Points) {
    const int Cluster = random_below(Clusters);
    for (int Feature = 0; Feature < Features; Feature++)
      Point[Feature] = {Feature + 1, Centres[Cluster][Feature] + noise()};
    Point[Features].index = -1;
    Rows.push_back(Point.data());
    Labels.push_back(Cluster % Classes);
    Amounts.push_back(Point[0].value * Point[1].value + Point[2].value);
  }

  svm_set_print_string_function([](const char *) {});
  for (const int Type : {C_SVC, EPSILON_SVR}) {
    std::vector<double> &Answers = Type == C_SVC ? Labels : Amounts;
    const svm_problem Problem = {Training, Answers.data(), Rows.data()};
    svm_parameter Settings = {};
    Settings.svm_type = Type, Settings.kernel_type = RBF, Settings.gamma = 1.0 / Features;
    Settings.C = 4, Settings.p = 0.2, Settings.eps = 1e-3;
    Settings.cache_size = 40, Settings.shrinking = 1;
    REQUIRE(!svm_check_parameter(&Problem, &Settings));
    svm_model *Model = svm_train(&Problem, &Settings);
    double Loss = 0;
    for (int Row = Training; Row < Training + Testing; Row++) {
      // Rounding could change a close vote, but it barely moves the values that are voted on.
      double Values[Classes];
      svm_predict_values(Model, Rows[Row], Values);
      Loss += fabs(Values[0] - Answers[Row]);
    }
    printf("%d support vectors, mean distance %.4f\n", svm_get_nr_sv(Model), Loss / Testing);
    svm_free_and_destroy_model(&Model);
  }
}
