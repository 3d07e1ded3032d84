#pragma once

#include "core/base/options.h"
#include "core/base/progress.h"
#include "core/data/domain.h"
#include "core/data/records.h"
#include "core/numeric/random.h"

#include <QtPlugin>

#include <memory>

class QCborMap;

namespace understudy {

class ImageCodec;

/// A generator, set up for one domain. It knows each candidate by its genome: a row of numbers that
/// only it can read. It never sees a private record, and several threads may use one at once.
///
/// Genomes may come from a model file, so any finite values must be safe.
class Breeder {
public:
    virtual ~Breeder() = default;

    /// The number of values in a genome. The default number of rounds grows with it.
    virtual std::size_t width() const = 0;
    /// Fills `genomes` at random, for the class with this index.
    virtual void draw(int label, Rows<float> genomes, Random& random) const = 0;
    /// Changes each genome at random. `degree` is the distance that a lucky change should help to
    /// close, as a share of the space's diameter: above 0, and at most 1.
    virtual void vary(int label, double degree, Rows<float> genomes, Random& random) const = 0;
    /// The record of each genome, without its class, under the rules of Model::sample().
    virtual Records render(Rows<const float> genomes) const = 0;

    /// The genomes that come nearest to these records; see GeneratorInfo::adopts.
    virtual Matrix adopt(const Records& /*records*/) const { return {}; }
    /// Set when there are only so many records to give.
    virtual std::optional<std::size_t> distinctRecords() const { return {}; }

    /// The state for Generator::load(), whose breeder only has to render `genomes` and their
    /// variations by `degree`. To keep that state small, this may rewrite the genomes.
    virtual QCborMap save(Rows<float> genomes, double degree) const = 0;
};

struct GeneratorInfo {
    QString name; ///< As typed after --set generator=.
    QString summary;
    std::vector<DataKind> kinds;
    /// They join the options of `evolution`, so their names must be new.
    std::vector<OptionSpec> options;
    bool adopts = false; ///< It has Breeder::adopt(), so a run can start from given records.
};

/// What a generator may know of a run. All of it is public or noisy. What it refers to outlives the
/// breeder.
struct Habitat {
    const Domain& domain;
    const Options& options;
    QStringList classes; ///< Their names; one empty name when there are none.
    /// For vectors: a ball that holds most of them.
    std::vector<double> centre;
    double radius = 0;
    /// For images: the space of the votes, and the public pool if the user gave one.
    const ImageCodec* codec = nullptr;
    const Records* pool = nullptr;
    Progress progress;
};

/// A source of candidates for Private Evolution. It has no state, and is the interface of a plugin.
class Generator {
public:
    static constexpr const char* id = "org.understudy.Generator/1";

    virtual ~Generator() = default;

    virtual GeneratorInfo info() const = 0;
    /// Throws BadInput for anything that would make open() fail. It runs before the charge, and on
    /// every edit in the window.
    virtual void check(const Options& /*options*/) const {}
    virtual std::unique_ptr<Breeder> open(const Habitat& habitat) const = 0;
    /// `state` comes from a file: throws BadInput unless it is whole and fits the domain.
    virtual std::unique_ptr<Breeder> load(const Domain& domain, const QCborMap& state) const = 0;
};

/// The built-in generators, then those of plugins.
std::vector<const Generator*> allGenerators();

/// Throws BadInput, listing the names, when no generator has this one.
const Generator& findGenerator(const QString& name);

} // namespace understudy

Q_DECLARE_INTERFACE(understudy::Generator, "org.understudy.Generator/1")
