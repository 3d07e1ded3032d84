#include "core/workflow/sources/practice.h"

#include "core/base/error.h"
#include "core/io/read.h"
#include "core/numeric/random.h"
#include "core/workflow/sources/practice_linked.h"

#include <QDate>
#include <QFileInfo>

#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <functional>

namespace understudy {
namespace {

constexpr const char* fashionFolder = "/usr/share/datasets/fashion-mnist/";
constexpr int digitSide = 28;

using TextRow = std::vector<QString>;

ColumnSpec number(const char* name, double min, double max, int decimals, bool nullable = false) {
    ColumnSpec spec{name, decimals == 0 ? ColumnType::Integer : ColumnType::Real};
    spec.min = min;
    spec.max = max;
    spec.nullable = nullable;
    spec.missing = QStringList{QString()};
    if (decimals > 0)
        spec.decimals = decimals;
    return spec;
}

ColumnSpec category(const char* name, const QStringList& values, bool nullable = false) {
    ColumnSpec spec{name, ColumnType::Category, values};
    spec.nullable = nullable;
    spec.missing = QStringList{QString()};
    return spec;
}

QString cellText(double value, double min, double max, int decimals) {
    return QString::number(std::clamp(value, min, max), 'f', decimals);
}

Dataset drawTable(const Schema& schema, std::size_t records, Random& random,
                  const std::function<TextRow(Random&)>& drawRow) {
    std::vector<std::vector<std::string>> cells(schema.columns.size());
    for (std::size_t i = 0; i < records; ++i) {
        const TextRow row = drawRow(random);
        for (std::size_t c = 0; c < cells.size(); ++c)
            cells[c].push_back(row[c].toStdString());
    }
    Dataset data;
    data.size = records;
    for (std::size_t c = 0; c < cells.size(); ++c)
        data.columns.push_back(TextColumn::fromCells(schema.columns[c].name, cells[c]));
    return data;
}

Schema clustersSchema() {
    return {{number("x", 0, 10, 3), number("y", 0, 10, 3)}};
}

TextRow drawPoint(Random& random) {
    struct Blob {
        double x, y, along, across, angle;
    };
    static constexpr std::array<Blob, 4> blobs{{{2.5, 2.6, 0.7, 0.35, 0.6},
                                                {7.4, 2.4, 0.5, 0.5, 0},
                                                {2.7, 7.5, 0.4, 0.3, 0},
                                                {7.2, 7.2, 0.8, 0.3, -0.8}}};
    const Blob& blob = blobs[random.pick(std::array{0.32, 0.27, 0.17, 0.24})];
    const double u = blob.along * random.normal();
    const double v = blob.across * random.normal();
    return {cellText(blob.x + u * std::cos(blob.angle) - v * std::sin(blob.angle), 0, 10, 3),
            cellText(blob.y + u * std::sin(blob.angle) + v * std::cos(blob.angle), 0, 10, 3)};
}

QDate firstAdmission() {
    return {2022, 1, 1};
}

Schema clinicSchema() {
    const auto first = static_cast<double>(QDate(1970, 1, 1).daysTo(firstAdmission()));
    ColumnSpec admitted = number("admitted", first, first + 729, 0);
    admitted.type = ColumnType::Date;
    admitted.pattern = "yyyy-MM-dd";
    return {{number("age", 18, 95, 0), category("sex", {"female", "male"}),
             category("smoker", {"never", "former", "current"}, true),
             number("bmi", 15, 50, 1, true), number("systolic", 80, 220, 0),
             number("glucose", 3, 20, 1, true),
             category("diagnosis", {"heart", "diabetes", "lung", "injury", "other"}), admitted,
             number("nights", 0, 30, 0), category("readmitted", {"no", "yes"})}};
}

TextRow drawPatient(Random& random) {
    const auto flag = [](bool holds) { return holds ? 1.0 : 0.0; };
    const double age = 18 + 77 * (std::sqrt(random.uniform()) + random.uniform()) / 2;
    const double older = (age - 60) / 15;
    const bool male = random.uniform() < 0.48;
    const std::size_t smoker =
        random.pick(std::array{male ? 0.45 : 0.65, 0.25 * std::exp(0.4 * older), 0.2});
    const double bmi = 26.5 * std::exp(0.02 * older + 0.16 * random.normal());
    const double heavier = (bmi - 27) / 4.5;
    const double systolic = 131 + 9 * older + 5 * heavier + 3 * flag(male) + 11 * random.normal();
    enum Diagnosis { Heart, Diabetes, Lung, Injury };
    const std::size_t diagnosis = random.pick(
        std::array{std::exp((systolic - 135) / 20 + 0.4 * flag(male)), 0.7 * std::exp(heavier),
                   0.3 + 0.8 * static_cast<double>(smoker), 0.7 * std::exp(-0.8 * older), 0.9});
    const double glucose = diagnosis == Diabetes ? 9.5 * std::exp(0.22 * random.normal())
                                                 : 5.4 + 0.2 * heavier + 0.6 * random.normal();
    // Lung complaints gather around the new year.
    const double year = 365 * flag(random.uniform() < 0.55);
    const double day =
        diagnosis == Lung ? std::fmod(745 + 55 * random.normal(), 365) : random.uniform(0, 365);
    const double nights = std::exp(1.1 + 0.25 * older + 0.5 * flag(diagnosis == Heart) -
                                   0.4 * flag(diagnosis == Injury) + 0.5 * random.normal());
    const double risk = -2.4 + 0.7 * older + 0.16 * nights + 0.25 * (glucose - 5.5) +
                        0.9 * flag(smoker == 2) + 0.6 * flag(diagnosis == Heart);
    const auto measured = [&](double chance, const QString& text) {
        return random.uniform() < chance ? text : QString();
    };
    return {cellText(age, 18, 95, 0),
            male ? "male" : "female",
            measured(0.95, std::array{"never", "former", "current"}[smoker]),
            measured(0.9, cellText(bmi, 15, 50, 1)),
            cellText(systolic, 80, 220, 0),
            measured(diagnosis == Diabetes ? 0.98 : 0.65, cellText(glucose, 3, 20, 1)),
            std::array{"heart", "diabetes", "lung", "injury", "other"}[diagnosis],
            firstAdmission().addDays(static_cast<qint64>(year + day)).toString(Qt::ISODate),
            cellText(nights, 0, 30, 0),
            random.uniform() < 1 / (1 + std::exp(-risk)) ? "yes" : "no"};
}

constexpr int daysOfVisits = 1826;

QDate firstVisit() {
    return {2019, 1, 1};
}

Schema visitsSchema() {
    const auto identifier = [](const char* name, const char* pattern) {
        ColumnSpec spec{name, ColumnType::Identifier};
        spec.pattern = pattern;
        return spec;
    };
    const auto first = static_cast<double>(QDate(1970, 1, 1).daysTo(firstVisit()));
    ColumnSpec date = number("date", first, first + daysOfVisits - 1, 0);
    date.type = ColumnType::Date;
    date.pattern = "yyyy-MM-dd";
    return {{identifier("patient", "SP#{7}"), category("sex", {"female", "male"}),
             number("born", 1930, 2000, 0), identifier("visit", "SV#{8}"), date,
             category("diagnosis", {"heart", "diabetes", "lung", "injury", "check-up"}),
             number("weight", 40, 150, 1), category("admitted", {"no", "yes"})}};
}

/// Gives one visit at each call, a patient's in the order of their dates.
class VisitDrawer {
public:
    TextRow operator()(Random& random) {
        if (m_waiting.empty())
            drawHistory(random);
        TextRow row = std::move(m_waiting.front());
        m_waiting.pop_front();
        return row;
    }

private:
    void drawHistory(Random& random) {
        constexpr int mostVisits = 12;
        constexpr std::array names{"heart", "diabetes", "lung", "injury", "check-up"};
        constexpr std::array admissionOdds{0.6, 0.15, 0.4, 0.3, 0.01};
        const QString patient = QString("P%1").arg(++m_patients, 7, 10, QChar('0'));
        const bool male = random.uniform() < 0.48;
        const double born = 1930 + 35 * (random.uniform() + random.uniform());
        const double older = (1965 - born) / 15;
        double weight = (male ? 84 : 70) * std::exp(0.15 * random.normal());
        const std::array leanings{std::exp(0.8 * older + (male ? 0.3 : -0.3)),
                                  0.7 * std::exp((weight - 77) / 14), 0.7,
                                  0.7 * std::exp(-0.7 * older), 1.2};
        std::size_t diagnosis = random.pick(leanings);
        double day = random.uniform(0, 0.6 * daysOfVisits);
        for (int visit = 0; visit < mostVisits && day < daysOfVisits; ++visit) {
            const bool chronic = diagnosis < 3;
            const double odds = admissionOdds[diagnosis] * std::exp(0.6 * older);
            m_waiting.push_back(
                {patient, male ? "male" : "female", cellText(born, 1930, 2000, 0),
                 QString("V%1").arg(++m_visits, 8, 10, QChar('0')),
                 firstVisit().addDays(static_cast<qint64>(day)).toString(Qt::ISODate),
                 names[diagnosis], cellText(weight, 40, 150, 1),
                 random.uniform() < odds / (1 + odds) ? "yes" : "no"});
            if (random.uniform() < (chronic ? 0.12 : 0.28))
                break;
            day += 1 + (chronic ? 90 : 170) * std::exp(0.6 * random.normal());
            weight += 0.2 + 1.2 * random.normal();
            if (random.uniform() > (chronic ? 0.8 : 0.4))
                diagnosis = random.pick(leanings);
        }
    }

    std::deque<TextRow> m_waiting;
    int m_patients = 0;
    int m_visits = 0;
};

Schema digitsSchema() {
    return {{category("label", QString("0 1 2 3 4 5 6 7 8 9").split(' '))}};
}

/// Draws at twice the size and scales down, for soft edges like a scanned pen stroke's.
void drawDigit(const std::string& digit, Random& random, std::span<std::uint8_t> out) {
    static constexpr std::array fonts{cv::FONT_HERSHEY_SIMPLEX, cv::FONT_HERSHEY_DUPLEX,
                                      cv::FONT_HERSHEY_COMPLEX, cv::FONT_HERSHEY_SCRIPT_SIMPLEX};
    constexpr int side = 2 * digitSide;
    const int font = fonts[random.below(fonts.size())];
    const double scale = random.uniform(1.45, 1.8);
    const int stroke = 2 + static_cast<int>(random.below(4));
    const cv::Size box = cv::getTextSize(digit, font, scale, 1, nullptr);
    cv::Mat upright = cv::Mat::zeros(side, side, CV_8U);
    cv::putText(upright, digit, {(side - box.width) / 2, (side + box.height) / 2 - 1}, font, scale,
                255, stroke);
    cv::Mat turn = cv::getRotationMatrix2D({digitSide, digitSide}, 8 * random.normal(), 1);
    turn.at<double>(0, 2) += random.normal();
    turn.at<double>(1, 2) += random.normal();
    cv::Mat turned;
    cv::warpAffine(upright, turned, turn, upright.size());
    cv::Mat small(digitSide, digitSide, CV_8U, out.data());
    cv::resize(turned, small, small.size(), 0, 0, cv::INTER_AREA);
}

Dataset drawDigits(std::size_t records, Random& random) {
    Dataset data;
    data.kind = DataKind::Images;
    data.size = records;
    data.shape = ImageShape{digitSide, digitSide, 1};
    data.pixels = Grid<std::uint8_t>(records, data.shape->values());
    std::vector<std::string> labels;
    for (std::size_t i = 0; i < records; ++i) {
        labels.push_back(std::to_string(random.below(10)));
        drawDigit(labels.back(), random, data.pixels.row(i));
    }
    data.labelColumn = "label";
    data.columns.push_back(TextColumn::fromCells(data.labelColumn, labels));
    return data;
}

QString fashionFile(const char* part) {
    return QString(fashionFolder) + part + "-images-idx3-ubyte.gz";
}

/// Any other variant than 0 comes from the test images, which the usual set does not hold.
Dataset readFashion(std::size_t records, unsigned variant, Random& random) {
    Dataset data = readDataset(fashionFile(variant == 0 ? "train" : "t10k"));
    if (records == 0 || records >= data.size)
        return data;
    std::vector<std::size_t> chosen = random.permutation(data.size);
    chosen.resize(records);
    return data.select(chosen);
}

} // namespace

std::vector<PracticeSet> practiceSets() {
    std::vector<PracticeSet> sets{
        {.name = "clusters",
         .title = phrase("Four clusters"),
         .summary = phrase("4,000 points in the plane. Watch the clusters dissolve as ε falls."),
         .schema = clustersSchema(),
         .method = "mixture",
         .options = {{"clusters", "4"}}},
        {"clinic", phrase("Clinic visits"),
         phrase("10,000 made-up patients, with numbers, categories, a date and missing cells."),
         clinicSchema(), "readmitted"},
        {"visits",
         phrase("Patient histories"),
         phrase("30,000 visits of made-up patients, whose diagnoses tend to recur."),
         visitsSchema(),
         "admitted",
         {},
         "patient",
         "date"},
        {"digits", phrase("Drawn digits"),
         phrase("20,000 small images of the digits 0 to 9, in several fonts."), digitsSchema()}};
    const auto visits = std::ranges::find(sets, "visits", &PracticeSet::name);
    sets.insert(visits + 1, linkedPracticeSet(*visits));
    if (QFileInfo::exists(fashionFile("train"))) {
        sets.push_back(
            {"fashion", phrase("Fashion-MNIST"),
             phrase("60,000 photographs of clothes in ten classes, by Zalando Research."),
             digitsSchema()});
    }
    return sets;
}

Dataset makePracticeData(const QString& name, std::size_t records, unsigned variant) {
    Random random(0x5eed0000ULL + variant);
    const auto sizeOr = [&](std::size_t usual) { return records == 0 ? usual : records; };
    if (name == "clusters")
        return drawTable(clustersSchema(), sizeOr(4000), random, drawPoint);
    if (name == "clinic")
        return drawTable(clinicSchema(), sizeOr(10000), random, drawPatient);
    if (name == "visits")
        return drawTable(visitsSchema(), sizeOr(30000), random, VisitDrawer());
    if (name == linkedPracticeName)
        return makePracticeTables(records, variant).front();
    if (name == "digits")
        return drawDigits(sizeOr(20000), random);
    if (name == "fashion" && QFileInfo::exists(fashionFile("train")))
        return readFashion(records, variant, random);
    QStringList names;
    for (const PracticeSet& set : practiceSets())
        names << set.name;
    throw badInput(phrase("There is no practice set \"%1\".", name),
                   phrase("Choose one of: %1.", names.join(", ")));
}

} // namespace understudy
