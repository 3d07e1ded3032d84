#include "core/methods/written_model.h"

#include "core/data/layout/table_layout.h"
#include "core/data/rules/derived_columns.h"

#include <QCborMap>

namespace understudy {
namespace {

class WrittenModel final : public Model {
public:
    WrittenModel(TableLayout layout, std::shared_ptr<const Model> model)
        : Model(layout.written()),
          m_layout(std::move(layout)),
          m_derived(domain()),
          m_model(std::move(model)) {}

    Records sample(std::size_t count, const Selection& selection, Random& random) const override {
        return sampleWith({}, count, selection, random);
    }
    Records sampleWith(const Progress& progress, std::size_t count, const Selection& selection,
                       Random& random) const override {
        return written(m_model->sampleWith(progress, count, inParts(selection), random), random);
    }
    Matrix project(const Records& records) const override {
        return m_model->project(m_layout.split(records));
    }
    std::vector<Milestone> milestones(std::size_t count, Random& random) const override {
        std::vector<Milestone> all = m_model->milestones(count, random);
        for (Milestone& one : all) {
            if (one.records.size > 0)
                one.records = written(std::move(one.records), random);
        }
        return all;
    }

    std::vector<View> views() const override { return m_model->views(); }
    std::optional<std::size_t> distinctRecords() const override {
        return m_model->distinctRecords();
    }
    std::optional<std::size_t> largestDraw() const override { return m_model->largestDraw(); }
    ModelWording wording() const override { return m_model->wording(); }
    QCborMap save() const override { return m_model->save(); }

private:
    Records written(Records parts, Random& random) const {
        Records records = m_layout.join(std::move(parts), random);
        m_derived.fill(records);
        return records;
    }

    /// The conditions that the modelled columns can meet. The caller discards what misses the rest.
    Selection inParts(const Selection& selection) const {
        using Role = TableLayout::Part::Role;
        Selection modelled{.label = selection.label,
                           .cluster = selection.cluster,
                           .frame = selection.frame,
                           .isBulk = selection.isBulk};
        for (const auto& [column, wanted] : selection.conditions) {
            for (std::size_t index = 0; index < m_layout.parts().size(); ++index) {
                const TableLayout::Part& part = m_layout.parts()[index];
                if (part.column != column || part.role == Role::Derived)
                    continue;
                const double cell = m_layout.cellOf(index, wanted, wanted, {});
                if (std::isnan(wanted) ? index == column
                                       : !std::isnan(cell) && part.role != Role::Gap)
                    modelled.conditions.push_back({index, cell});
            }
        }
        return modelled;
    }

    TableLayout m_layout;
    DerivedColumns m_derived;
    std::shared_ptr<const Model> m_model;
};

} // namespace

std::shared_ptr<const Model> asWritten(const Domain& written, std::shared_ptr<const Model> model) {
    if (written.kind != DataKind::Table)
        return model;
    Domain domain = written;
    domain.records = model->domain().records;
    TableLayout layout(std::move(domain));
    if (!layout.modelled().written)
        return model;
    return std::make_shared<WrittenModel>(std::move(layout), std::move(model));
}

std::shared_ptr<const Model> loadModel(const Method& method, const Domain& written,
                                       const QCborMap& state) {
    return asWritten(written, method.load(modelledDomain(written), state));
}

} // namespace understudy
