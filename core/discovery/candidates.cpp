#include "core/discovery/candidates.h"

#include <QLocale>
#include <QRegularExpression>

#include <algorithm>

namespace understudy {
namespace {

std::vector<QStringList> makeFamilies() {
    std::vector<QStringList> families;
    for (const char* family : {"Yes/No",
                               "Y/N",
                               "True/False",
                               "T/F",
                               "M/F",
                               "Male/Female",
                               "Man/Woman",
                               "Men/Women",
                               "Ja/Nein",
                               "Oui/Non",
                               "Positive/Negative",
                               "Pos/Neg",
                               "Alive/Dead",
                               "Present/Absent",
                               "Normal/Abnormal",
                               "Pass/Fail",
                               "Good/Bad",
                               "Benign/Malignant",
                               "Left/Right/Both",
                               "Low/Medium/Moderate/High/Very High/Very Low",
                               "None/Mild/Moderate/Severe",
                               "Never/Former/Current",
                               "Never/Rarely/Sometimes/Often/Always",
                               "Poor/Fair/Good/Very Good/Excellent",
                               "Single/Married/Divorced/Separated/Widowed",
                               "Strongly Disagree/Disagree/Neutral/Agree/Strongly Agree",
                               "A/B/C/D/E/F/G/H",
                               "I/II/III/IV/V",
                               "A+/A-/B+/B-/AB+/AB-/O+/O-"})
        families.push_back(QString(family).split('/'));
    families.push_back(QString("AK/AL/AR/AZ/CA/CO/CT/DC/DE/FL/GA/HI/IA/ID/IL/IN/KS/KY/LA/MA/MD/ME/"
                               "MI/MN/MO/MS/MT/NC/ND/NE/"
                               "NH/NJ/NM/NV/NY/OH/OK/OR/PA/RI/SC/SD/TN/TX/UT/VA/VT/WA/WI/WV/WY")
                           .split('/'));
    for (const auto form : {QLocale::LongFormat, QLocale::ShortFormat}) {
        families.resize(families.size() + 2);
        for (int day = 1; day <= 7; ++day)
            families.end()[-2] << QLocale::c().dayName(day, form);
        for (int month = 1; month <= 12; ++month)
            families.back() << QLocale::c().monthName(month, form);
    }
    families.resize(families.size() + 2);
    for (int index = 1; index <= QLocale::LastTerritory; ++index) {
        families.end()[-2] << QLocale::territoryToString(static_cast<QLocale::Territory>(index));
        families.back() << QLocale::territoryToCode(static_cast<QLocale::Territory>(index));
    }
    return families;
}

/// `word` in capitals, small letters or a sentence's case, if all of `found` are.
QString spelledLike(const QString& word, const QStringList& found) {
    const auto sentence = [](const QString& text) {
        return text.left(1).toUpper() + text.mid(1).toLower();
    };
    if (found.join("").isUpper())
        return word.toUpper();
    if (found.join("").isLower())
        return word.toLower();
    const bool hasLaterCapital =
        std::ranges::any_of(found, [&](const QString& text) { return text != sentence(text); });
    return hasLaterCapital ? word : sentence(word);
}

void addFamilies(const QStringList& found, QStringList& candidates) {
    static const std::vector<QStringList> families = makeFamilies();
    for (const QStringList& family : families) {
        QStringList members = found;
        members.removeIf(
            [&](const QString& value) { return !family.contains(value, Qt::CaseInsensitive); });
        if (2 * members.size() < found.size())
            continue;
        for (const QString& word : family)
            candidates << spelledLike(word, members);
    }
}

/// The next bands on both sides of "[20-30)" or "20 to 29", and the rest of "<=50K".
void addBands(const QString& value, QStringList& candidates) {
    constexpr int reach = 6;
    static const QRegularExpression band(R"(^(\D*)(\d{1,6})( ?(?:-|–|to|,) ?)(\d{1,6})(\D*)$)");
    if (const auto parts = band.match(value); parts.hasMatch()) {
        const int low = parts.captured(2).toInt();
        const int width = parts.captured(4).toInt() - low;
        const int step = width + (width % 5 == 4 ? 1 : 0);
        for (int start = low - reach * step; step > 0 && start <= low + reach * step;
             start += step) {
            if (start >= 0)
                candidates << parts.captured(1) + QString::number(start) + parts.captured(3) +
                                  QString::number(start + width) + parts.captured(5);
        }
    }
    for (const auto& [sign, opposite] :
         {std::pair("<=", ">"), {">=", "<"}, {"<", ">="}, {">", "<="}}) {
        if (value.startsWith(sign)) {
            candidates << opposite + value.mid(QString(sign).size());
            return;
        }
    }
}

/// The numbers near small ones, with the same text and padding around them: "7", "07", "Grade 7".
void addNumbered(const QString& value, QStringList& candidates) {
    constexpr int reach = 3;
    static const QRegularExpression numbered(R"(^([^\d.-]*)(\d{1,2})([^\d.-]*)$)");
    const auto parts = numbered.match(value);
    const int own = parts.captured(2).toInt();
    const qsizetype width = parts.captured(2).startsWith('0') ? parts.captured(2).size() : 1;
    for (int number = std::max(0, own - reach);
         parts.hasMatch() && number <= std::max(own + reach, 9); ++number)
        candidates << parts.captured(1) + QString::number(number).rightJustified(width, '0') +
                          parts.captured(3);
}

} // namespace

QStringList publicCandidates(const QStringList& found) {
    constexpr qsizetype mostFound = 200;
    QStringList candidates;
    if (found.isEmpty() || found.size() > mostFound)
        return candidates;
    addFamilies(found, candidates);
    for (const QString& value : found) {
        addBands(value, candidates);
        addNumbered(value, candidates);
    }
    candidates.removeDuplicates();
    candidates.removeIf(
        [&](const QString& value) { return value.isEmpty() || found.contains(value); });
    return candidates;
}

} // namespace understudy
