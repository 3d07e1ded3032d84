// A complete method plugin, kept as small as it can be: it learns the share of each class of
// vectors, and draws vectors of zeros. See docs/plugins.md.

#include "core/base/packing.h"
#include "core/methods/method.h"

#include <QCborMap>
#include <QObject>

namespace understudy {

class ClassShares : public Model {
public:
    ClassShares(const Domain& domain, std::vector<double> counts)
        : Model(domain), m_counts(std::move(counts)) {}

    Records sample(std::size_t count, const Selection&, Random& random) const override {
        Records records{.size = count, .features = {count, domain().dimension}};
        for (std::size_t i = 0; i < count && !m_counts.empty(); ++i)
            records.labels.push_back(static_cast<int>(random.pick(m_counts)));
        return records;
    }
    std::vector<View> views() const override { return {}; }
    QCborMap save() const override { return {{"counts", pack<double>(m_counts)}}; }

private:
    std::vector<double> m_counts;
};

class ExampleMethod : public QObject, public Method {
    Q_OBJECT
    Q_PLUGIN_METADATA(IID "org.understudy.Method/1")
    Q_INTERFACES(understudy::Method)

public:
    MethodInfo info() const override {
        return {"class-shares",
                "Class shares",
                "Keeps only the share of each class.",
                {DataKind::Vectors}};
    }

    MethodPlan plan(const Setting&) const override { return {.steps = {{"Class sizes", 1}}}; }

    Forecast forecast(const Setting&, const Plan& plan, double records) const override {
        return {.noise = plan.countNoise(1) / records,
                .summary = "Only the classes' shares survive."};
    }

    std::unique_ptr<Model> fit(const Fitting& fitting) const override {
        const auto classOf = [&](const Block& block, std::span<int> cells) {
            for (std::size_t i = 0; i < block.size(); ++i)
                cells[i] = block[fitting.records.labels](i);
        };
        Curator& curator = fitting.curator;
        NoisyCounts sizes =
            curator.counts(curator.claim("Class sizes"), fitting.domain.classes.size(), classOf);
        return std::make_unique<ClassShares>(fitting.domain, std::move(sizes.values));
    }

    std::unique_ptr<Model> load(const Domain& domain, const QCborMap& state) const override {
        std::vector<double> counts = unpack<double>(state.value("counts"));
        requireSound(counts.size() == domain.classes.size());
        return std::make_unique<ClassShares>(domain, std::move(counts));
    }
};

} // namespace understudy

#include "example.moc"
