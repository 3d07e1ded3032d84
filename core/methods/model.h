#pragma once

#include "core/base/progress.h"
#include "core/data/domain.h"
#include "core/data/records.h"
#include "core/methods/views.h"
#include "core/numeric/random.h"

class QCborMap;

namespace understudy {

/// Asks that a table's column hold this cell, in the terms of Records; NaN asks for a missing one.
struct Condition {
    std::size_t column = 0;
    double cell = 0;
};

/// Synthetic rows of a table that hangs from another, before their own cells are drawn.
struct Frame {
    /// They have the inherited cells, and the number of each row's parent as its person.
    Records rows;
    std::vector<std::size_t> rowsOfUnit; ///< For each row, how many its whole person has here.
    int mostRows = 1;                    ///< That a parent can have.
};

/// Which records to draw. The default is all of them.
struct Selection {
    std::vector<Condition> conditions;
    std::optional<int> label; ///< A class of images or vectors.
    std::optional<int> cluster;
    QStringList expressions; ///< Each is true of a table's row.
    /// The rows to complete, which the model of a table that hangs from another needs.
    const Frame* frame = nullptr;
    /// The rows belong to so large an export that chance alone keeps their shares close.
    bool isBulk = false;
};

/// What a model would have given, had its run ended after `round`.
struct Milestone {
    int round = 0;
    Records records;
};

/// A cross-table of some columns that a run counted.
struct MeasuredLink {
    QStringList columns;
    std::size_t cells = 0;
    double noise = 0; ///< The standard deviation on each cell, in records.
};

/// How a privacy report speaks of a model.
struct ModelWording {
    QString subject;     ///< Begins "… is differentially private".
    QString title;       ///< With %1 for the data's name.
    QString productType; ///< In the terms of the deployment registry.
    QString mechanism;   ///< Figures from which ε can be worked out again; often empty.
    QString postProcessing;
    QStringList unsuitableUses;
    /// Set by a method that chooses which links between columns it measures.
    std::optional<std::vector<MeasuredLink>> links;
};

/// What a run learned. It holds only noisy and public values, so it can be saved, shared and
/// sampled again at no cost. It is immutable, and several threads may use it at once.
class Model {
public:
    explicit Model(Domain domain) : m_domain(std::move(domain)) {}
    Model(const Model&) = delete;
    Model& operator=(const Model&) = delete;
    virtual ~Model() = default;

    const Domain& domain() const { return m_domain; }

    /// Draws `count` records in random order. Numbers lie within their bounds on multiples of the
    /// column's resolution, and only nullable columns have missing cells. A model meets as much of
    /// `selection` as it can; the caller discards the records that miss it or break a rule. Throws
    /// BadInput when the model gives the selection no chance.
    virtual Records sample(std::size_t count, const Selection& selection, Random& random) const = 0;
    /// The same. A model that can take minutes over it reports as it goes, and can be stopped.
    virtual Records sampleWith(const Progress& /*progress*/, std::size_t count,
                               const Selection& selection, Random& random) const {
        return sample(count, selection, random);
    }

    virtual std::vector<View> views() const = 0;

    /// Where records lie in the plane of the model's ClusterMap or Storyboard, two values for each;
    /// empty for a model without a plane.
    virtual Matrix project(const Records& /*records*/) const { return {}; }

    /// Some rounds of a method that works in rounds, in order, with at most `count` records each.
    /// Explore compares them with the real data, for the holder only.
    virtual std::vector<Milestone> milestones(std::size_t /*count*/, Random& /*random*/) const {
        return {};
    }

    /// Set for a model that is a fixed set of records: more than these are repeats.
    virtual std::optional<std::size_t> distinctRecords() const { return {}; }

    /// Set for a model that is slow to sample: how many records it draws in a fraction of a second.
    virtual std::optional<std::size_t> largestDraw() const { return {}; }

    /// Whether a pretrained network decodes each record, so that a preview can afford only a few.
    virtual bool decodesSlowly() const { return false; }

    /// By default that of synthetic data.
    virtual ModelWording wording() const;

    /// The state that Method::load() takes.
    virtual QCborMap save() const = 0;

private:
    Domain m_domain;
};

} // namespace understudy
