#include "widgets/budget_editor.h"

#include "core/base/error.h"
#include "core/privacy/guarantee.h"
#include "widgets/parts.h"

#include <QGridLayout>
#include <QLabel>
#include <QLineEdit>

#include <array>
#include <cmath>

namespace understudy {
namespace {

constexpr std::array<double, 10> stopsInDecade{1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8};
constexpr int lastStop = 40;

double epsilonAt(int stop) {
    return stopsInDecade.at(stop % 10) * std::pow(10, stop / 10) / 100;
}

/// NaN, which Budget refuses, when the text is no number.
double numberIn(const QLineEdit* field) {
    bool isNumber = false;
    const double value = field->text().trimmed().replace(',', '.').toDouble(&isNumber);
    return isNumber ? value : std::nan("");
}

QString exactText(double value) {
    return QString::number(value, 'g', 12).replace("e-0", "e-");
}

QString meaningOf(const Budget& budget, const Unit& unit) {
    const double epsilon = budget.epsilon();
    const QString strength = epsilon <= 1    ? BudgetEditor::tr("Strong protection.")
                             : epsilon <= 3  ? BudgetEditor::tr("Moderate protection.")
                             : epsilon <= 10 ? BudgetEditor::tr("Weak protection.")
                                             : BudgetEditor::tr("Almost no formal protection.");
    return strength + ' ' + Guarantee{{epsilon, budget.delta()}, unit}.attackerSentence();
}

} // namespace

EpsilonSlider::EpsilonSlider(QWidget* parent) : QSlider(Qt::Horizontal, parent) {
    setRange(0, lastStop);
    setPageStep(5);
    setAccessibleName(BudgetEditor::tr("Epsilon"));
}

double EpsilonSlider::epsilon() const {
    return epsilonAt(value());
}

void EpsilonSlider::setEpsilon(double epsilon) {
    int stop = 0;
    while (stop < lastStop && epsilonAt(stop) * epsilonAt(stop + 1) < epsilon * epsilon)
        ++stop;
    const QSignalBlocker quiet(this);
    setValue(stop);
}

BudgetEditor::BudgetEditor(QWidget* parent)
    : QWidget(parent),
      m_epsilon(new QLineEdit),
      m_delta(new QLineEdit),
      m_slider(new EpsilonSlider),
      m_meaning(plainLabel()),
      m_deltaMeaning(hintLabel()) {
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins({});
    grid->setColumnStretch(2, 1);
    const auto addField = [&](int row, const QString& text, QLineEdit* field, const char* name) {
        auto* label = new QLabel(text);
        label->setBuddy(field);
        field->setObjectName(name);
        field->setFixedWidth(fontMetrics().averageCharWidth() * 11);
        grid->addWidget(label, row, 0);
        grid->addWidget(field, row, 1);
        connect(field, &QLineEdit::textEdited, this, [this] {
            readFields();
            emit edited();
        });
    };
    addField(0, tr("ε (&epsilon)"), m_epsilon, "epsilon");
    grid->addWidget(m_slider, 0, 2);
    auto* ends = new QHBoxLayout;
    for (const QString& text : {tr("more private"), tr("more accurate")}) {
        QLabel* end = hintLabel(text);
        end->setAlignment(ends->count() == 0 ? Qt::AlignLeft : Qt::AlignRight);
        end->setWordWrap(false);
        ends->addWidget(end);
    }
    grid->addLayout(ends, 1, 2);
    grid->addWidget(m_meaning, 2, 0, 1, 3);
    addField(3, tr("δ (de&lta)"), m_delta, "delta");
    grid->addWidget(m_deltaMeaning, 3, 2);

    connect(m_slider, &QSlider::valueChanged, this, [this] {
        m_epsilon->setText(exactText(m_slider->epsilon()));
        readFields();
        emit edited();
    });
    setBudget(Budget(1));
}

void BudgetEditor::setBudget(const Budget& budget) {
    if (m_budget == budget)
        return;
    m_epsilon->setText(exactText(budget.epsilon()));
    m_delta->setText(exactText(budget.delta()));
    readFields();
}

void BudgetEditor::setUnit(const Unit& unit) {
    m_unit = unit;
    readFields();
}

void BudgetEditor::readFields() {
    try {
        const Budget budget(numberIn(m_epsilon), numberIn(m_delta));
        m_budget = budget;
        m_slider->setEpsilon(budget.epsilon());
        m_meaning->setText(meaningOf(budget, m_unit));
        m_deltaMeaning->setText(tr("A slack of 1 in %1 in that promise. Keep it far below one over "
                                   "the number of people.")
                                    .arg(countText(std::llround(1 / budget.delta()))));
    } catch (const Error& error) {
        m_budget.reset();
        m_meaning->setText(error.message());
    }
}

} // namespace understudy
