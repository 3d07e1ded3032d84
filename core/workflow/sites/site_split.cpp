#include "core/workflow/sites/site_split.h"

#include "core/base/error.h"
#include "core/data/dataset.h"
#include "core/data/spelling.h"
#include "core/discovery/stages.h"
#include "core/methods/registry.h"

#include <QtEndian>

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

using Split = Sites::Split;

std::optional<std::size_t> labelColumn(const Outline& outline, const QString& label) {
    return outline.kind == DataKind::Table && !label.isEmpty()
               ? outline.column(label)
               : classColumn(outline, {.label = label});
}

/// The values that the schema declares for the column that sites are told by.
QStringList declaredSites(const Outline& outline, const Request& request) {
    const std::size_t column = outline.column(request.sites.column);
    return questionsOf(outline, {request.schema, request.label, request.unit.personColumn})[column]
        .spec.values.value_or(QStringList());
}

Random randomFor(std::string_view text, std::uint64_t salt) {
    const QByteArray digest =
        digestOf(QByteArray::number(salt) + ' ' + QByteArrayView(trimmed(text)).toByteArray());
    return Random(qFromLittleEndian<quint64>(digest.constData()));
}

/// Each class spreads over the sites by its own draw from a Dirichlet distribution with α = ½.
Partition::Chances skewedChances(std::size_t sites, std::uint64_t salt) {
    return [=](std::string_view label) {
        Random random = randomFor(label, salt);
        std::vector<double> chances(sites);
        for (double& chance : chances)
            chance = std::pow(random.normal(), 2);
        return chances;
    };
}

/// Declared values take the sites in turn. Any other value has its site by a hash.
Partition::Chances columnChances(std::size_t sites, const QStringList& declared) {
    std::vector<ClassLabel> values;
    for (const QString& value : declared)
        values.push_back(ClassLabel::fromKey(value));
    return [=](std::string_view text) {
        const int place = classIndex(text, values);
        std::vector<double> chances(sites);
        chances[place >= 0 ? place % sites : randomFor(text, 0).below(sites)] = 1;
        return chances;
    };
}

void requireAcrossSites(const Method& method) {
    if (worksAcrossSites(method))
        return;
    QStringList names;
    for (const Method* other : allMethods()) {
        if (worksAcrossSites(*other))
            names << other->info().name;
    }
    throw badInput(phrase("The method %1 does not work across sites.", method.info().name),
                   phrase("Use one site, or one of these methods: %1.", names.join(", ")));
}

} // namespace

bool worksAcrossSites(const Method& method) {
    return dynamic_cast<const FederatedMethod*>(&method) != nullptr || method.info().runsJointly;
}

TrustModel trustOf(const Method& method, const Setting& setting) {
    requireAcrossSites(method);
    if (const auto* federated = dynamic_cast<const FederatedMethod*>(&method))
        return federated->trust(setting);
    const auto colluders =
        static_cast<std::size_t>(setting.options.integer("colluders").value_or(1));
    if (colluders >= setting.sites)
        throw badInput(
            phrase("%1 of %2 sites cannot collude against another.", colluders, setting.sites),
            phrase("Set colluders to at most %1.", setting.sites - 1));
    return {Trust::Masked, setting.sites, colluders};
}

QStringList splitKindNames() {
    return {"even", "skewed", "column", "files"};
}

Sites checkedSites(const Outline& outline, const Request& request, const Method& method) {
    Sites sites = request.sites;
    if (sites == Sites())
        return sites;
    requireAcrossSites(method);
    if (sites.split == Split::Files && !sites.files.isEmpty())
        sites.count = sites.files.size() + 1;
    if (sites.split == Split::Files && sites.count == 1)
        throw badInput(phrase("The other sites have no files."), phrase("Name one for each."));
    if (sites.split == Split::Column && sites.count == 1) {
        sites.count = declaredSites(outline, request).size();
        if (sites.count < 2)
            throw badInput(
                phrase("The values of \"%1\" are private, so they cannot name the sites.",
                       sites.column),
                phrase("Declare two or more in a schema, or give the number of sites."));
    }
    if (sites.split == Split::Column)
        (void)outline.column(sites.column);
    if (sites.count < 2 || sites.count > Study::mostSites)
        throw badInput(phrase("The data cannot be shared among %1 sites.", sites.count),
                       phrase("Use 2 to %1 sites.", Study::mostSites));
    if (sites.split == Split::Skewed && !labelColumn(outline, request.label))
        throw badInput(phrase("Sites with skewed labels need a label."),
                       phrase("Name the label column, or split the data evenly."));
    return sites;
}

Budget siteBudget(const Request& request, const Method& method, const Setting& setting) {
    if (setting.sites == 1 || request.sites.holdDifferentPeople())
        return request.budget;
    const Spending each = Guarantee::shareOfSite(request.budget, setting.sites,
                                                 siteNoiseOf(trustOf(method, setting)));
    try {
        return Budget(each.epsilon, each.delta);
    } catch (const Error&) {
        throw badInput(
            phrase("ε = %1 and δ = %2 cannot be divided among %3 sites that may hold the "
                   "same people.",
                   request.budget.epsilon(), request.budget.delta(), setting.sites),
            phrase("If nobody has records at two sites, declare that. Otherwise use "
                   "fewer sites, or independent noise."));
    }
}

SiteNoise siteNoiseOf(const TrustModel& trust) {
    return trust.trust == Trust::Independent ? SiteNoise::Independent : SiteNoise::Shared;
}

SplitData splitIntoSites(const Dataset& data, const Request& request, Clearance clearance,
                         std::uint64_t salt) {
    const Sites& sites = request.sites;
    const Outline outline = data.outline();
    QStringList names(static_cast<qsizetype>(sites.count));
    std::optional<std::size_t> column;
    Partition::Chances chances;
    if (sites.split == Split::Skewed) {
        column = labelColumn(outline, request.label);
        chances = skewedChances(sites.count, salt);
    } else if (sites.split == Split::Column) {
        const QStringList declared = declaredSites(outline, request);
        column = outline.column(sites.column);
        chances = columnChances(sites.count, declared);
        if (declared.size() == names.size())
            names = declared;
    }
    return {names, Partition::divide(data, std::move(clearance), sites.count, column, chances)};
}

} // namespace understudy
