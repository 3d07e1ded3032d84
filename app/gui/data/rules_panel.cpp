#include "app/gui/data/rules_panel.h"

#include "app/gui/data/suggestions_panel.h"
#include "app/gui/data/trial_editor.h"
#include "core/data/rules/rules.h"
#include "widgets/parts.h"
#include "widgets/schema_edits.h"

#include <QComboBox>
#include <QHBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QListWidget>
#include <QPushButton>
#include <QTableWidget>

namespace understudy {
namespace {

constexpr int mostColumns = 3;

QString missingCell() {
    return RulesPanel::tr("(missing)");
}

} // namespace

RulesPanel::RulesPanel(ShownTable& table, DeclarationHistory& history)
    : m_table(table),
      m_history(history),
      m_rules(new QListWidget),
      m_kind(new QComboBox),
      m_help(hintLabel()),
      m_combinations(new QTableWidget(1, mostColumns)),
      m_condition(new TrialEditor(table, TrialEditor::Role::Rule)),
      m_add(namedButton(tr("&Add the rule"), "addRule")),
      m_replace(namedButton(tr("Re&place the selected rule"), "replaceRule")),
      m_mark(holderOnlyMark()),
      m_suggestions(new SuggestionsPanel(table, history)) {
    auto* own = new QVBoxLayout;
    own->addWidget(makeList(), 1);
    own->addWidget(makeForm());
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(0, 10, 0, 0);
    layout->addLayout(own, 1);
    layout->addWidget(m_suggestions, 1);
}

QWidget* RulesPanel::makeList() {
    m_rules->setObjectName("rules");
    m_rules->setAccessibleName(tr("Rules"));
    m_rules->setWordWrap(true);
    m_rules->setSpacing(3);
    m_rules->setMinimumHeight(40);
    auto* remove = namedButton(tr("Re&move"), "removeRule");
    remove->setEnabled(false);
    connect(m_rules, &QListWidget::currentRowChanged, this, &RulesPanel::editRule);
    connect(m_rules, &QListWidget::currentRowChanged, remove,
            [remove](int row) { remove->setEnabled(row >= 0); });
    connect(remove, &QPushButton::clicked, this, [this] {
        m_history.change(tr("remove a rule"), [this](Request& to) {
            replaceRule(to.schema, m_rules->currentRow(), {});
        });
    });
    auto* card = new Card(tr("Rules that every synthetic row obeys"));
    card->body()->addWidget(m_rules, 1);
    auto* under = new QHBoxLayout;
    under->addWidget(remove);
    under->addWidget(hintLabel(tr("Rules are public, and cost no budget.")), 1);
    under->addWidget(m_mark);
    card->body()->addLayout(under);
    return card;
}

QWidget* RulesPanel::makeForm() {
    m_kind->setObjectName("ruleKind");
    m_kind->setAccessibleName(tr("Kind of rule"));
    m_kind->addItems({tr("One column is at most another"), tr("Only these combinations occur"),
                      tr("These combinations never occur"), tr("A condition holds")});
    connect(m_kind, &QComboBox::currentIndexChanged, this, &RulesPanel::fitForm);
    auto* columns = new QHBoxLayout;
    for (int place = 1; place <= mostColumns; ++place) {
        auto* box = m_columns.emplace_back(new QComboBox);
        box->setObjectName(QStringLiteral("ruleColumn%1").arg(place));
        box->setAccessibleName(tr("Column %1 of the rule").arg(place));
        box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        connect(box, &QComboBox::currentIndexChanged, this, &RulesPanel::fitForm);
        columns->addWidget(box, 1);
    }
    m_combinations->setAccessibleName(tr("Combinations"));
    m_combinations->setMaximumHeight(7 * fontMetrics().height());
    m_combinations->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    // There is always an empty row to type the next combination into.
    connect(m_combinations, &QTableWidget::cellChanged, this, [this](int row) {
        m_combinations->setRowCount(std::max(m_combinations->rowCount(), row + 2));
    });

    connect(m_add, &QPushButton::clicked, this, [this] {
        m_history.change(tr("add a rule"), [rule = ruleInForm()](Request& to) {
            if (std::ranges::find(to.schema.rules, rule) == to.schema.rules.end())
                to.schema.rules.push_back(rule);
        });
    });
    connect(m_replace, &QPushButton::clicked, this, [this] {
        m_history.change(tr("change a rule"), [this](Request& to) {
            replaceRule(to.schema, m_rules->currentRow(), ruleInForm());
        });
    });
    connect(m_rules, &QListWidget::currentRowChanged, this, &RulesPanel::fitButtons);
    connect(m_condition, &ExpressionEditor::changed, this, &RulesPanel::fitButtons);
    connect(m_condition, &ExpressionEditor::submitted, m_add, &QPushButton::click);

    auto* heading = new QHBoxLayout;
    QLabel* title = headingLabel(tr("Write a rule"));
    title->setMinimumWidth(0);
    heading->addWidget(title);
    heading->addSpacing(12);
    heading->addWidget(m_kind, 1);
    auto* card = new Card;
    card->body()->addLayout(heading);
    card->body()->addLayout(columns);
    card->body()->addWidget(m_help);
    card->body()->addWidget(m_combinations);
    card->body()->addWidget(m_condition);
    card->body()->addLayout(buttonRow({m_replace, m_add}));
    return card;
}

void RulesPanel::showColumns() {
    for (QComboBox* box : m_columns)
        box->clear();
    m_offered.clear();
    m_combinations->clearContents();
    m_condition->setText({});
    m_condition->showInspection({});
}

void RulesPanel::offerRuleColumns() {
    const QStringList names =
        withFormulaColumns(m_table.readableColumns(), m_table.request().schema);
    if (std::exchange(m_offered, names) == names)
        return;
    for (QComboBox* box : m_columns) {
        const QVariant before = box->currentData();
        box->clear();
        box->addItem(tr("Choose a column"), QString());
        for (const QString& name : names)
            box->addItem(name.simplified(), name);
        box->setCurrentIndex(std::max(0, box->findData(before)));
    }
}

void RulesPanel::showRequest() {
    m_mark->hide();
    m_rules->setCurrentRow(-1);
    m_rules->clear();
    for (const Rule& rule : m_table.request().schema.rules)
        m_rules->addItem(describeRule(rule));
    offerRuleColumns();
    fitForm();
    m_suggestions->showRequest();
}

void RulesPanel::showInspection(const Inspection& inspection) {
    const std::vector<std::size_t>& breaks = inspection.ruleBreaks;
    const std::vector<Rule>& rules = m_table.request().schema.rules;
    m_mark->setVisible(m_table.isPrivate() && !breaks.empty());
    for (int row = 0; row < m_rules->count() && row < std::ssize(breaks) && row < std::ssize(rules);
         ++row)
        m_rules->item(row)->setText(describeRule(rules[row]) + '\n' +
                                    tr("Real rows that break it: %1").arg(countText(breaks[row])));
    m_condition->showInspection(inspection);
}

void RulesPanel::fitButtons() {
    const std::vector<Rule>& rules = m_table.request().schema.rules;
    const auto row = static_cast<std::size_t>(m_rules->currentRow());
    const bool isReady = m_condition->isHidden() || m_condition->isValid();
    m_add->setEnabled(isReady);
    m_replace->setEnabled(isReady && row < rules.size() &&
                          rules[row].columns.size() <= mostColumns);
}

void RulesPanel::fitForm() {
    const auto kind = static_cast<Rule::Kind>(m_kind->currentIndex());
    const bool ordered = kind == Rule::Kind::AtMost;
    const bool isCondition = kind == Rule::Kind::Holds;
    for (QComboBox* box : m_columns)
        box->setVisible(!isCondition && (!ordered || box != m_columns.back()));
    m_combinations->setVisible(!ordered && !isCondition);
    m_condition->setVisible(isCondition);
    m_help->setVisible(!isCondition);
    m_help->setText(ordered
                        ? tr("The first column is never above the second, as a day of admission "
                             "is never after the day of discharge.")
                        : tr("Type one combination on each row. Write %1 for a missing cell.")
                              .arg(missingCell()));
    fitButtons();
    QStringList headers;
    for (int place = 0; place < mostColumns; ++place) {
        headers << m_columns[place]->currentText();
        m_combinations->setColumnHidden(place, m_columns[place]->currentIndex() <= 0);
    }
    m_combinations->setHorizontalHeaderLabels(headers);
}

void RulesPanel::editRule(int index) {
    if (index < 0)
        return;
    const Rule& rule = m_table.request().schema.rules.at(index);
    m_kind->setCurrentIndex(static_cast<int>(rule.kind));
    if (rule.kind == Rule::Kind::Holds)
        return m_condition->setText(rule.expression);
    m_combinations->clearContents();
    m_combinations->setRowCount(static_cast<int>(rule.combinations.size()) + 1);
    for (int place = 0; place < mostColumns; ++place) {
        m_columns[place]->setCurrentIndex(m_columns[place]->findData(rule.columns.value(place)));
        for (int row = 0; place < rule.columns.size() && row < m_combinations->rowCount() - 1;
             ++row) {
            const QString text = rule.combinations[row].value(place);
            m_combinations->setItem(row, place,
                                    new QTableWidgetItem(text.isEmpty() ? missingCell() : text));
        }
    }
}

Rule RulesPanel::ruleInForm() const {
    Rule rule{static_cast<Rule::Kind>(m_kind->currentIndex())};
    if (rule.kind == Rule::Kind::Holds)
        return {.kind = rule.kind, .expression = m_condition->text()};
    std::vector<int> places;
    for (int place = 0; place < mostColumns; ++place) {
        if (!m_columns[place]->isHidden() && m_columns[place]->currentIndex() > 0) {
            places.push_back(place);
            rule.columns << m_columns[place]->currentData().toString();
        }
    }
    for (int row = 0; rule.kind != Rule::Kind::AtMost && row < m_combinations->rowCount(); ++row) {
        QStringList texts;
        bool filled = false;
        for (const int place : places) {
            const QTableWidgetItem* item = m_combinations->item(row, place);
            const QString text = item ? item->text().trimmed() : QString();
            filled = filled || !text.isEmpty();
            texts << (text == missingCell() ? QString() : text);
        }
        if (filled)
            rule.combinations.push_back(texts);
    }
    return rule;
}

} // namespace understudy
