#include "plugins/readstat/packages.h"

#include "core/data/dates.h"
#include "core/io/streams.h"

#include <QRegularExpression>

namespace understudy {
namespace {

bool matches(const QString& text, const QString& pattern, bool inAnyCase = true) {
    return text.contains(QRegularExpression(pattern, inAnyCase
                                                         ? QRegularExpression::CaseInsensitiveOption
                                                         : QRegularExpression::NoPatternOption));
}

bool isReserved(const QString& name, const Package& package) {
    if (package.isStata())
        return matches(
            name,
            R"(^(_all|_b|byte|_coef|_cons|double|float|if|in|int|long|_n|_N|_pi|_pred|_rc|_skip|strL|using|with)$|^str\d)",
            false);
    return matches(name, package.isSpss() ? "^(all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with)$"
                                          : "^_(n|error|numeric|character|all)_$");
}

} // namespace

Package Package::ofFile(const QString& path) {
    constexpr double from1960 = -3653;
    constexpr double fromGregorianReform = -141'428;
    const QString extension = formatExtension(path);
    if (extension == "dta")
        return {"stata", "Stata", from1960, 1, 1000};
    if (extension.endsWith("sav"))
        return {"spss", "SPSS", fromGregorianReform, secondsInDay, 1};
    return {"sas", "SAS", from1960, 1, 1};
}

Storage Package::timeOfFormat(const QString& format) const {
    if (isStata())
        return matches(format, R"(^%-?tcHH:MM(:SS(\.s+)?)?$)", false) ? Storage::Time
               : matches(format, "^%-?tc")                            ? Storage::DateTime
               : matches(format, "^%-?t?d", false)                    ? Storage::Date
                                                                      : Storage::Unknown;
    const auto isOneOf = [&](const QString& names) {
        return matches(format, "^(" + names + R"()[\d.]*$)");
    };
    if (isSpss())
        return isOneOf("[AEJS]?DATE|QYR|MOYR|WKYR") ? Storage::Date
               : isOneOf("DATETIME|YMDHMS")         ? Storage::DateTime
               : isOneOf("[MD]?TIME")               ? Storage::Duration
                                                    : Storage::Unknown;
    if (isOneOf("DATE|(DDMMYY|MMDDYY|YYMMDD|YYMM|MMYY|YYQ)[BCDNPS]?|(WEEK|WORD)DAT[EX]|"
                "(E|B|IS)8601DA|JULIAN|MONYY|YYMON|NLDATE[A-Z]*|YEAR"))
        return Storage::Date;
    return isOneOf("DATETIME|DATEAMPM|MDYAMPM|DTDATE|(E|B|IS)8601D[TNZ]|NLDATM[A-Z]*")
               ? Storage::DateTime
           : isOneOf("TOD|TIMEAMPM|(E|B|IS)8601TM") ? Storage::Time
           : isOneOf("TIME|HHMM|MMSS")              ? Storage::Duration
                                                    : Storage::Unknown;
}

QString Package::formatOfTime(Storage storage) const {
    const QStringList formats = isStata()  ? QStringList{"%td", "%tc", "%tcHH:MM:SS", ""}
                                : isSpss() ? QStringList{"DATE11", "DATETIME20", "TIME8", "TIME11"}
                                           : QStringList{"DATE9", "DATETIME20", "TOD8", "TIME11"};
    return formats.value(static_cast<int>(storage) - static_cast<int>(Storage::Date));
}

QStringList allowedNames(const QStringList& names, const Package& package) {
    const QRegularExpression odd(package.isStata()  ? R"([^\p{L}\d_])"
                                 : package.isSpss() ? R"([^\p{L}\d_.$#@]|\.$)"
                                                    : "[^A-Za-z0-9_]");
    const qsizetype mostBytes = package.isSpss() ? 64 : 32;
    const Qt::CaseSensitivity sensitivity =
        package.isStata() ? Qt::CaseSensitive : Qt::CaseInsensitive;
    QStringList allowed;
    for (const QString& name : names) {
        QString stem = QString(name).replace(odd, "_");
        if (!(stem[0].isLetter() || (stem[0] == '_' && !package.isSpss())) ||
            isReserved(stem, package))
            stem.prepend('v');
        QString chosen;
        // A name that is allowed as it stands stays its own column's.
        for (int number = 1; number == 1 || allowed.contains(chosen, sensitivity) ||
                             (chosen != name && names.contains(chosen, sensitivity));
             ++number) {
            const QString ending = number == 1 ? QString() : '_' + QString::number(number);
            while ((stem + ending).toUtf8().size() > mostBytes)
                stem.chop(1);
            chosen = stem + ending;
        }
        allowed << chosen;
    }
    return allowed;
}

} // namespace understudy
