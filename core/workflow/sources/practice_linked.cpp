#include "core/workflow/sources/practice_linked.h"

#include "core/base/phrase.h"
#include "core/numeric/random.h"

#include <algorithm>
#include <array>

namespace understudy {
namespace {

using Cells = std::vector<std::string>;

constexpr std::array drugs{"statin", "metformin", "inhaler", "painkiller", "antibiotic"};
/// For the first four of those drugs.
constexpr std::array treatedDiagnoses{"heart", "diabetes", "lung", "injury"};

Dataset tableOfRows(const QStringList& names, const std::vector<Cells>& rows) {
    Dataset data{.size = rows.size()};
    for (qsizetype index = 0; index < names.size(); ++index) {
        Cells cells;
        for (const Cells& row : rows)
            cells.push_back(row[index]);
        data.columns.push_back(TextColumn::fromCells(names[index], cells));
    }
    return data;
}

Schema partOfSchema(const Schema& schema, const QStringList& names) {
    Schema part;
    for (const QString& name : names)
        part.columns.push_back(schema.specOf(name));
    return part;
}

void prescribe(const std::string& visit, const std::string& diagnosis, bool isAdmitted,
               std::vector<Cells>& rows, Random& random) {
    const std::size_t usual =
        std::ranges::find(treatedDiagnoses, diagnosis) - treatedDiagnoses.begin();
    for (std::size_t drug = 0; drug < drugs.size(); ++drug) {
        const bool isUsual = drug == usual && usual < treatedDiagnoses.size();
        if (random.uniform() < (isUsual ? 0.8 : isAdmitted && drug >= 3 ? 0.4 : 0.02))
            rows.push_back(
                {visit, drugs[drug], drug < 3 ? (random.uniform() < 0.7 ? "90" : "30") : "7"});
    }
}

} // namespace

PracticeSet linkedPracticeSet(const PracticeSet& visits) {
    const auto closed = [](const char* name, const QStringList& values) {
        return ColumnSpec{
            .name = name, .type = ColumnType::Category, .values = values, .nullable = false};
    };
    const Schema prescriptions{
        {closed("drug", {drugs.begin(), drugs.end()}), closed("days", {"7", "30", "90"})}};
    return {.name = linkedPracticeName,
            .title = phrase("Linked hospital tables"),
            .summary = phrase("Made-up patients, their visits, the prescriptions at those, and a "
                              "public table of clinics."),
            .links = {"patients",
                      {{.name = "patients",
                        .key = "patient",
                        .schema = partOfSchema(visits.schema, {"patient", "sex", "born"}),
                        .references = {{"clinic", "clinics"}}},
                       {.name = "visits",
                        .key = "visit",
                        .schema = partOfSchema(
                            visits.schema, {"visit", "date", "diagnosis", "weight", "admitted"}),
                        .parent = "patients",
                        .foreignKey = "patient",
                        .order = "date"},
                       {.name = "prescriptions",
                        .schema = prescriptions,
                        .parent = "visits",
                        .foreignKey = "visit"},
                       {.name = "clinics", .key = "clinic", .isPublic = true}}}};
}

std::vector<Dataset> makePracticeTables(std::size_t records, unsigned variant) {
    const std::vector<Cells> clinics{{"N1", "North", "town"},
                                     {"N2", "North", "country"},
                                     {"S1", "South", "town"},
                                     {"S2", "South", "country"}};
    const Dataset flat = makePracticeData("visits", records, variant);
    Random random(0x11cedULL + variant);
    std::vector<Cells> patients;
    std::vector<Cells> visits;
    std::vector<Cells> prescriptions;
    const auto addPatient = [&](const std::string& id, const std::string& sex,
                                const std::string& born) {
        const double country = born < "1960" ? 1 : 0.4;
        patients.push_back(
            {id, sex, born, clinics[random.pick(std::array{1.0, country, 0.8, country})][0]});
    };
    for (std::size_t row = 0; row < flat.size; ++row) {
        const auto cell = [&](const char* name) {
            return std::string(flat.columnNamed(name)->cell(row));
        };
        if (row == 0 || cell("patient") != visits.back()[1]) {
            addPatient(cell("patient"), cell("sex"), cell("born"));
            // Some are registered, and never come.
            if (random.uniform() < 0.1)
                addPatient('R' + cell("patient").substr(1), cell("sex"),
                           std::to_string(1960 + random.below(41)));
        }
        visits.push_back({cell("visit"), cell("patient"), cell("date"), cell("diagnosis"),
                          cell("weight"), cell("admitted")});
        prescribe(cell("visit"), cell("diagnosis"), cell("admitted") == "yes", prescriptions,
                  random);
    }
    return {tableOfRows({"patient", "sex", "born", "clinic"}, patients),
            tableOfRows({"visit", "patient", "date", "diagnosis", "weight", "admitted"}, visits),
            tableOfRows({"visit", "drug", "days"}, prescriptions),
            tableOfRows({"clinic", "region", "setting"}, clinics)};
}

} // namespace understudy
