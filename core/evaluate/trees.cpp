#include "core/evaluate/trees.h"

#include "core/numeric/network.h"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <numeric>

namespace understudy {
namespace {

struct Limits {
    int depth = 0;
    std::size_t leafRecords = 1;
    std::size_t features = 0; ///< How many, chosen at random, each node tries.
    float shrinkage = 0;      ///< Weight that is added to each leaf, which pulls it towards zero.
};

/// A tree whose leaves are vectors: the sum of their records' values over the sum of their weights.
/// With one-hot values and unit weights that is Gini's criterion, and with gradients and curvatures
/// it is a Newton step, so one learner serves all three models.
class Tree {
public:
    /// A row of `terms` holds a record's values and then its weight.
    Tree(const BinnedTable& table, const Matrix& terms, std::span<std::size_t> records,
         const Limits& limits, Random& random)
        : m_table(table),
          m_terms(terms),
          m_limits(limits),
          m_outputs(terms.cols() - 1),
          m_histograms(table.features.size(), 256 * terms.cols()) {
        grow(records, 0, random);
    }

    /// Adds `scale` times each record's leaf to its row of `sums`.
    void addPredictions(const BinnedTable& table, float scale, Matrix& sums) const {
        for (std::size_t i = 0; i < sums.rows(); ++i) {
            const Node* node = m_nodes.data();
            while (node->right != 0)
                node = node->left[table.codes(i, node->feature)] ? node + 1 : &m_nodes[node->right];
            for (std::size_t k = 0; k < m_outputs; ++k)
                sums(i, k) += scale * m_leaves(node->leaf, k);
        }
    }

private:
    struct Node {
        std::size_t feature = 0;
        std::bitset<256> left; ///< The bins that go to the next node.
        std::size_t right = 0; ///< 0 in a leaf.
        std::size_t leaf = 0;
        double gain = 0;
    };

    void grow(std::span<std::size_t> records, int depth, Random& random) {
        std::vector<double> total(m_outputs + 1);
        for (const std::size_t record : records) {
            for (std::size_t k = 0; k <= m_outputs; ++k)
                total[k] += m_terms(record, k);
        }
        const std::size_t index = m_nodes.size();
        const bool maySplit = depth < m_limits.depth && records.size() >= 2 * m_limits.leafRecords;
        const Node node = maySplit ? bestSplit(records, total, random) : Node{};
        m_nodes.push_back(node);
        if (node.gain == 0) {
            std::vector<float> leaf(m_outputs);
            for (std::size_t k = 0; k < m_outputs; ++k)
                leaf[k] = static_cast<float>(total[k] / (total[m_outputs] + m_limits.shrinkage));
            m_nodes[index].leaf = m_leaves.rows();
            m_leaves.append(leaf);
            return;
        }
        const auto right = std::partition(records.begin(), records.end(), [&](std::size_t i) {
            return node.left[m_table.codes(i, node.feature)];
        });
        grow(records.first(right - records.begin()), depth + 1, random);
        m_nodes[index].right = m_nodes.size();
        grow(records.last(records.end() - right), depth + 1, random);
    }

    Node bestSplit(std::span<const std::size_t> records, std::span<const double> total,
                   Random& random) {
        const std::size_t width = m_outputs + 1;
        const auto tried = sampleIndices(m_table.features.size(), m_limits.features, random);
        Grid<std::uint32_t> counts(tried.size(), 256);
        for (const std::size_t feature : tried)
            std::fill_n(&m_histograms(feature), m_table.features[feature].bins * width, 0.0F);
        for (const std::size_t record : records) {
            const float* terms = &m_terms(record);
            const std::uint8_t* codes = &m_table.codes(record);
            for (std::size_t t = 0; t < tried.size(); ++t) {
                const std::size_t bin = codes[tried[t]];
                float* sums = &m_histograms(tried[t], bin * width);
                ++counts(t, bin);
                // Two terms are always there, and a loop this short costs more than its body.
                sums[0] += terms[0];
                sums[1] += terms[1];
                for (std::size_t k = 2; k < width; ++k)
                    sums[k] += terms[k];
            }
        }
        Node best;
        for (std::size_t t = 0; t < tried.size(); ++t)
            tryFeature(tried[t], counts.row(t), records.size(), total, best);
        return best;
    }

    /// The bins that hold records. Categories are lined up by the output that varies most between
    /// them, which is the best order for two classes or one number.
    std::vector<std::size_t> binOrder(std::size_t feature,
                                      std::span<const std::uint32_t> counts) const {
        std::vector<std::size_t> bins;
        for (std::size_t bin = 0; bin < m_table.features[feature].bins; ++bin) {
            if (counts[bin] > 0)
                bins.push_back(bin);
        }
        if (m_table.features[feature].ordered)
            return bins;
        const Rows<const float> sums(&m_histograms(feature), 256, m_outputs + 1);
        const auto level = [&](std::size_t bin, std::size_t k) {
            return sums(bin, k) / (sums(bin, m_outputs) + m_limits.shrinkage);
        };
        std::vector<double> spread(m_outputs);
        for (std::size_t k = 0; k < m_outputs; ++k) {
            double sum = 0;
            double weight = m_limits.shrinkage;
            for (const std::size_t bin : bins) {
                spread[k] += sums(bin, k) * level(bin, k);
                sum += sums(bin, k);
                weight += sums(bin, m_outputs);
            }
            spread[k] -= sum * sum / weight;
        }
        const std::size_t output = std::ranges::max_element(spread) - spread.begin();
        std::ranges::sort(bins, {}, [&](std::size_t bin) { return level(bin, output); });
        return bins;
    }

    void tryFeature(std::size_t feature, std::span<const std::uint32_t> counts, std::size_t records,
                    std::span<const double> total, Node& best) const {
        constexpr double leastGain = 1e-6;
        const std::vector<std::size_t> bins = binOrder(feature, counts);
        const double shrinkage = m_limits.shrinkage;
        std::vector<double> left(m_outputs + 1);
        std::size_t onLeft = 0;
        std::optional<std::size_t> cut;
        for (std::size_t b = 0; b + 1 < bins.size(); ++b) {
            for (std::size_t k = 0; k <= m_outputs; ++k)
                left[k] += m_histograms(feature, bins[b] * (m_outputs + 1) + k);
            onLeft += counts[bins[b]];
            if (std::min(onLeft, records - onLeft) < m_limits.leafRecords)
                continue;
            double leftSquares = 0, rightSquares = 0, squares = 0;
            for (std::size_t k = 0; k < m_outputs; ++k) {
                leftSquares += left[k] * left[k];
                rightSquares += (total[k] - left[k]) * (total[k] - left[k]);
                squares += total[k] * total[k];
            }
            const double gain = leftSquares / (left[m_outputs] + shrinkage) +
                                rightSquares / (total[m_outputs] - left[m_outputs] + shrinkage) -
                                squares / (total[m_outputs] + shrinkage);
            if (gain > std::max(best.gain, leastGain)) {
                best.gain = gain;
                cut = b;
            }
        }
        if (!cut)
            return;
        best.feature = feature;
        best.left.reset();
        if (m_table.features[feature].ordered) {
            for (std::size_t bin = 0; bin <= (bins[*cut] + bins[*cut + 1] - 1) / 2; ++bin)
                best.left.set(bin);
        } else {
            for (std::size_t b = 0; b <= *cut; ++b)
                best.left.set(bins[b]);
        }
    }

    const BinnedTable& m_table;
    const Matrix& m_terms;
    Limits m_limits;
    std::size_t m_outputs;
    Matrix m_histograms;
    std::vector<Node> m_nodes;
    Matrix m_leaves;
};

std::size_t leafRecordsFor(const Matrix& targets, std::size_t usual) {
    return std::clamp<std::size_t>(targets.rows() / 50, 1, usual);
}

/// Each record with probability ½, in rising order so that memory is read forwards.
std::vector<std::size_t> randomHalf(std::size_t count, Random& random) {
    std::vector<std::size_t> records;
    for (std::size_t i = 0; i < count; ++i) {
        if (random.uniform() < 0.5)
            records.push_back(i);
    }
    return records.empty() ? random.permutation(count) : records;
}

Matrix averageOfTrees(int trees, const Limits& limits, const BinnedTable& training,
                      const Matrix& targets, const BinnedTable& test, Random& random,
                      const Progress& progress) {
    Matrix terms(targets.rows(), targets.cols() + 1, 1);
    for (std::size_t i = 0; i < targets.rows(); ++i)
        std::ranges::copy(targets.row(i), terms.row(i).begin());
    Matrix predictions(test.codes.rows(), targets.cols());
    for (int t = 0; t < trees; ++t) {
        progress.checkpoint();
        auto records =
            trees > 1 ? randomHalf(targets.rows(), random) : random.permutation(targets.rows());
        Tree(training, terms, records, limits, random)
            .addPredictions(test, 1.0F / trees, predictions);
    }
    return predictions;
}

/// Sets a record's terms to the loss's downhill slope and its curvature at `scores`.
void setNewtonTerms(std::span<const float> scores, std::span<const float> targets,
                    std::span<float> terms) {
    const std::span<float> slopes = terms.first(scores.size());
    std::ranges::copy(scores, slopes.begin());
    terms.back() = 1;
    if (scores.size() > 1) {
        softmax(slopes);
        // One weight serves all classes: a bound on the curvature, which is exact for two.
        terms.back() = 0;
        for (const float p : slopes)
            terms.back() = std::max(terms.back(), 2 * p * (1 - p));
    }
    for (std::size_t k = 0; k < slopes.size(); ++k)
        slopes[k] = targets[k] - slopes[k];
}

Matrix boostedTrees(const BinnedTable& training, const Matrix& targets, const BinnedTable& test,
                    Random& random, const Progress& progress) {
    constexpr float rate = 0.15F;
    constexpr int rounds = 80;
    const Limits limits{5, leafRecordsFor(targets, 20), training.features.size(), 5};
    Matrix scores(targets.rows(), targets.cols());
    Matrix predictions(test.codes.rows(), targets.cols());
    Matrix terms(targets.rows(), targets.cols() + 1);
    for (int round = 0; round < rounds; ++round) {
        progress.checkpoint();
        auto records = randomHalf(targets.rows(), random);
        for (const std::size_t i : records)
            setNewtonTerms(scores.row(i), targets.row(i), terms.row(i));
        const Tree tree(training, terms, records, limits, random);
        tree.addPredictions(training, rate, scores);
        tree.addPredictions(test, rate, predictions);
    }
    for (std::size_t i = 0; i < predictions.rows() && targets.cols() > 1; ++i)
        softmax(predictions.row(i));
    return predictions;
}

} // namespace

Matrix predictWithTrees(TreeModel model, const BinnedTable& training, const Matrix& targets,
                        const BinnedTable& test, Random& random, const Progress& progress) {
    const std::size_t features = training.features.size();
    if (model == TreeModel::Boosted)
        return boostedTrees(training, targets, test, random, progress);
    if (model == TreeModel::Single) {
        return averageOfTrees(1, {8, leafRecordsFor(targets, 20), features}, training, targets,
                              test, random, progress);
    }
    const auto tried = static_cast<std::size_t>(std::ceil(std::sqrt(features)));
    return averageOfTrees(40, {14, leafRecordsFor(targets, 5), tried}, training, targets, test,
                          random, progress);
}

} // namespace understudy
