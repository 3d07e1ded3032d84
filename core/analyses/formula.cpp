#include "core/analyses/formula.h"

#include "core/data/expression/syntax.h"

#include <algorithm>

namespace understudy::analyses {
namespace {

using Term = std::vector<std::size_t>;

constexpr qsizetype longestFormula = 4000;
constexpr int deepestGroup = 20;

/// Calls `visit` with the place of each character that lies outside all quotes and brackets.
void forEachOutermost(const QString& text, const std::function<void(qsizetype)>& visit) {
    QChar closing;
    int depth = 0;
    for (qsizetype at = 0; at < text.size(); ++at) {
        const QChar c = text[at];
        if (!closing.isNull())
            closing = c == closing ? QChar() : closing;
        else if (const qsizetype quote = QStringView(u"\"'`“‘").indexOf(c); quote >= 0)
            closing = QStringView(u"\"'`”’")[quote];
        else if (c == '(' ? depth++ == 0 : c == ')' ? --depth == 0 : depth == 0)
            visit(at);
    }
}

/// The parts between the outermost `sign`s. The power `**` and the exponent of 1e+5 are none.
QStringList splitOutermost(const QString& text, QChar sign) {
    QStringList parts;
    qsizetype start = 0;
    forEachOutermost(text, [&](qsizetype at) {
        const QStringView before = QStringView(text).first(at);
        const QStringView after = QStringView(text).mid(at + 1);
        const bool isPower = sign == '*' && (before.endsWith('*') || after.startsWith('*'));
        const bool isExponent = sign == '+' && at >= 2 && before.endsWith('e') &&
                                text[at - 2].isDigit() && !after.isEmpty() && after[0].isDigit();
        if (text[at] == sign && !isPower && !isExponent) {
            parts << text.mid(start, at - start).trimmed();
            start = at + 1;
        }
    });
    return parts << text.mid(start).trimmed();
}

/// What stands between the brackets, if the whole text is `function`(…).
std::optional<QString> argumentsOf(const QString& text, const QString& function) {
    if (!text.startsWith(function + '(') || !text.endsWith(')'))
        return {};
    qsizetype outermost = 0;
    forEachOutermost(text, [&](qsizetype) { ++outermost; });
    if (outermost != function.size() + 2)
        return {};
    return text.mid(function.size() + 1).chopped(1).trimmed();
}

class FormulaReader {
public:
    FormulaReader(QString text, const QStringList& columns)
        : m_text(std::move(text)), m_columns(columns) {}

    Formula read() {
        const qsizetype colon = m_text.indexOf(':');
        const qsizetype family = familyNames().indexOf(m_text.left(colon).trimmed().toLower());
        if (colon < 0 || family < 0)
            refuse(phrase("It does not start with a family."),
                   phrase("Start it with one of %1, as in \"linear: y ~ a + b\".",
                          familyNames().join(", ")));
        if (m_text.size() > longestFormula)
            refuse(phrase("It is too long."), phrase("Use at most %1 characters.", longestFormula));
        m_family = static_cast<Family>(family);
        const QStringList sides = splitOutermost(m_text.mid(colon + 1), '~');
        if (sides.size() != 2)
            refuse(phrase("It needs one ~ between the outcome and the terms."),
                   phrase("Write it like \"linear: y ~ a + b\". Put a name with an apostrophe or "
                          "another sign in `backticks`."));
        Variable outcome = readOutcome(sides[0]);
        std::vector<Term> terms = readSum(sides[1], 0);
        std::erase(terms, Term());
        std::ranges::stable_sort(terms, {}, &Term::size);
        if (m_family == Family::Mean && !terms.empty())
            terms = {everyPredictor()};
        if (m_family == Family::Cox && terms.empty())
            refuse(phrase("A Cox model has no intercept, so it needs a term."),
                   phrase("Name a column after the ~."));
        for (const Variable& predictor : m_predictors) {
            if (predictor.name == outcome.name)
                refuse(phrase("\"%1\" stands on both sides.", outcome.name),
                       phrase("Take it out of the terms."));
        }
        return {m_text, m_family, std::move(outcome), m_exposure, m_predictors, std::move(terms)};
    }

private:
    [[noreturn]] void refuse(const QString& fault, const QString& remedy) const {
        throw unfitAnalysis(m_text, fault, remedy);
    }

    Term everyPredictor() const {
        Term all;
        while (all.size() < m_predictors.size())
            all.push_back(all.size());
        return all;
    }

    Variable readOutcome(const QString& side) {
        if (m_family != Family::Cox)
            return readVariable(side);
        const QStringList parts = splitOutermost(argumentsOf(side, "Surv").value_or(side), ',');
        if (parts.size() != 2)
            refuse(phrase("A Cox model needs a time and an event."),
                   phrase("Write it like \"cox: days, died ~ a + b\"."));
        m_exposure = readVariable(parts[0]);
        return readVariable(parts[1]);
    }

    Variable readVariable(const QString& text) const {
        if (m_columns.contains(text))
            return {text, Expression(nameInExpression(text))};
        if (text.isEmpty())
            refuse(phrase("A name is missing."), phrase("Write it like \"linear: y ~ a + b\"."));
        const QString inner = argumentsOf(text, "I").value_or(text);
        try {
            const Expression read(inner);
            for (const QString& name : read.columns()) {
                if (!m_columns.contains(name))
                    refuse(phrase("The data has no column \"%1\".", name),
                           phrase("Its columns are: %1.", m_columns.mid(0, 40).join(", ")));
            }
            if (read.columns().isEmpty())
                refuse(phrase("\"%1\" reads no column.", text),
                       phrase("Put arithmetic inside I(…), as in I(2 * dose). The intercept cannot "
                              "be left out."));
            const bool isColumn = read.root().op == expression::Op::Column;
            return {isColumn ? read.columns().front() : inner, read};
        } catch (const ExpressionError& error) {
            refuse(phrase("\"%1\" cannot be read. %2", inner, error.cause()), error.remedy());
        }
    }

    Variable readPredictor(const QString& text) const {
        std::optional<QString> inner = argumentsOf(text, "C");
        inner = inner ? inner : argumentsOf(text, "factor");
        if (!inner || m_columns.contains(text)) {
            Variable variable = readVariable(text);
            // In R a minus takes a term away, so a difference must be marked as one.
            if (variable.expression.root().op == expression::Op::Subtract &&
                !argumentsOf(text, "I"))
                refuse(phrase("A term cannot be taken away with a minus."),
                       phrase("Write a difference as I(%1).", text));
            return variable;
        }
        const QStringList parts = splitOutermost(*inner, ',');
        Variable variable = readVariable(parts.front());
        variable.isCategory = true;
        if (parts.size() > 2 || parts.last().isEmpty())
            refuse(phrase("\"%1\" cannot be read.", text),
                   phrase("Write C(column), or C(column, \"reference level\")."));
        if (parts.size() == 2) {
            const bool isQuoted =
                parts[1].size() >= 2 && QStringView(u"\"'“‘").contains(parts[1][0]);
            variable.reference = isQuoted ? parts[1].mid(1).chopped(1) : parts[1];
        }
        return variable;
    }

    void add(std::vector<Term>& terms, const std::vector<Term>& more) const {
        for (const Term& term : more) {
            if (std::ranges::find(terms, term) == terms.end())
                terms.push_back(term);
        }
        if (terms.size() > Formula::mostCoefficients)
            refuse(phrase("It has more than %1 terms.", Formula::mostCoefficients),
                   phrase("Leave some out."));
    }

    std::vector<Term> crossed(const std::vector<Term>& left, const std::vector<Term>& right) const {
        std::vector<Term> terms;
        for (const Term& one : left) {
            for (const Term& other : right) {
                Term both;
                std::ranges::set_union(one, other, std::back_inserter(both));
                add(terms, {both});
            }
        }
        return terms;
    }

    QStringList partsOf(const QString& text, QChar sign) const {
        return m_columns.contains(text) ? QStringList{text} : splitOutermost(text, sign);
    }

    std::vector<Term> readSum(const QString& text, int depth) {
        std::vector<Term> terms;
        for (const QString& part : partsOf(text, '+')) {
            const std::optional<QString> offset = argumentsOf(part, "offset");
            if (offset && (m_family != Family::Poisson || m_exposure || depth > 0))
                refuse(phrase("Only a Poisson model takes an offset, and only one."),
                       phrase("Write it like \"poisson: events ~ a + offset(log(years))\"."));
            if (offset)
                m_exposure = readVariable(*offset);
            else
                add(terms, readCrossing(part, depth));
        }
        return terms;
    }

    /// a * b stands for a + b + a:b.
    std::vector<Term> readCrossing(const QString& text, int depth) {
        std::vector<Term> terms;
        for (const QString& part : partsOf(text, '*')) {
            std::vector<Term> own{Term()};
            for (const QString& factor : partsOf(part, ':'))
                own = crossed(own, readFactor(factor, depth));
            const std::vector<Term> products = crossed(terms, own);
            add(terms, own);
            add(terms, products);
        }
        return terms;
    }

    std::vector<Term> readFactor(const QString& text, int depth) {
        const bool isColumn = m_columns.contains(text);
        if (text == "1" && !isColumn)
            return {Term()};
        if (const auto group = argumentsOf(text, {}); group && !isColumn && depth < deepestGroup)
            return readSum(*group, depth + 1);
        Variable variable = readPredictor(text);
        const auto known = std::ranges::find_if(m_predictors, [&](const Variable& other) {
            return other.name == variable.name && other.isCategory == variable.isCategory;
        });
        const auto index = static_cast<std::size_t>(known - m_predictors.begin());
        if (known == m_predictors.end())
            m_predictors.push_back(std::move(variable));
        return {Term{index}};
    }

    QString m_text;
    const QStringList& m_columns;
    Family m_family = Family::Linear;
    std::optional<Variable> m_exposure;
    std::vector<Variable> m_predictors;
};

} // namespace

QStringList familyNames() {
    return {"linear", "logit", "poisson", "cox", "mean"};
}

std::vector<Variable> Formula::variables() const {
    std::vector<Variable> all{outcome};
    if (exposure)
        all.push_back(*exposure);
    all.insert(all.end(), predictors.begin(), predictors.end());
    return all;
}

QStringList Formula::columns() const {
    QStringList names;
    for (const Variable& variable : variables())
        names << variable.expression.columns();
    names.removeDuplicates();
    return names;
}

Formula parseFormula(const QString& text, const QStringList& columns) {
    return FormulaReader(text.trimmed(), columns).read();
}

Error unfitAnalysis(const QString& text, const QString& fault, const QString& remedy) {
    return badInput(phrase("The analysis \"%1\" cannot be fitted. %2", text.left(200), fault),
                    remedy);
}

} // namespace understudy::analyses
