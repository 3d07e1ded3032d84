#include "app/gui/data/formulas_panel.h"

#include "app/gui/data/trial_editor.h"
#include "widgets/parts.h"
#include "widgets/schema_edits.h"

#include <QComboBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QPushButton>

namespace understudy {

FormulasPanel::FormulasPanel(ShownTable& table, DeclarationHistory& history)
    : m_table(table),
      m_history(history),
      m_formulas(new QListWidget),
      m_column(new QComboBox),
      m_formula(new TrialEditor(table, TrialEditor::Role::Formula)),
      m_filter(new TrialEditor(table, TrialEditor::Role::Filter)),
      m_setFormula(namedButton(tr("&Set the formula"), "setFormula")),
      m_removeFormula(namedButton(tr("Re&move"), "removeFormula")),
      m_setFilter(namedButton(tr("&Use the filter"), "setFilter")),
      m_removeFilter(namedButton(tr("Use &all records"), "removeFilter")) {
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(0, 10, 0, 0);
    layout->addWidget(makeFormulas(), 1);
    layout->addWidget(makeFilter(), 1);
    for (const TrialEditor* editor : {m_formula, m_filter})
        connect(editor, &ExpressionEditor::changed, this, &FormulasPanel::fitButtons);
}

QWidget* FormulasPanel::makeFormulas() {
    m_formulas->setObjectName("formulas");
    m_formulas->setAccessibleName(tr("Formulas"));
    m_formulas->setWordWrap(true);
    m_formulas->setSpacing(3);
    m_column->setObjectName("formulaColumn");
    m_column->setEditable(true);
    m_column->setInsertPolicy(QComboBox::NoInsert);
    // Completion would turn a new name into that of a column which starts with it.
    m_column->setCompleter(nullptr);
    m_column->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_column->lineEdit()->setPlaceholderText(tr("Choose a column, or name a new one"));
    connect(m_formulas, &QListWidget::currentItemChanged, this,
            [this](const QListWidgetItem* item) {
                if (item != nullptr)
                    editFormula(item->data(Qt::UserRole).toString());
            });
    connect(m_column, &QComboBox::currentTextChanged, this, [this] {
        m_formula->setTarget(target());
        fitButtons();
    });
    connect(m_formula, &ExpressionEditor::submitted, m_setFormula, &QPushButton::click);
    connect(m_setFormula, &QPushButton::clicked, this,
            [this] { storeFormula(target(), m_formula->text()); });
    connect(m_removeFormula, &QPushButton::clicked, this, [this] { storeFormula(target(), {}); });

    auto* form = new QFormLayout;
    form->addRow(tr("Co&lumn"), m_column);
    form->addRow(tr("F&ormula"), m_formula);
    auto* card = new Card(tr("Formulas"));
    card->body()->addWidget(hintLabel(tr("A formula works a column out from the rest of each "
                                         "synthetic row. It is public, and costs no budget.")));
    card->body()->addLayout(form);
    card->body()->addLayout(buttonRow({m_removeFormula, m_setFormula}));
    card->body()->addWidget(m_formulas, 1);
    return card;
}

QWidget* FormulasPanel::makeFilter() {
    connect(m_filter, &ExpressionEditor::submitted, m_setFilter, &QPushButton::click);
    connect(m_setFilter, &QPushButton::clicked, this, [this] { storeFilter(m_filter->text()); });
    connect(m_removeFilter, &QPushButton::clicked, this, [this] { storeFilter({}); });
    auto* card = new Card(tr("Filter"));
    card->body()->addWidget(hintLabel(tr("A run uses only the records of which this is true. It "
                                         "reads them as they are in the file, before any grouping. "
                                         "The filter is public, so name no person in it.")));
    card->body()->addWidget(m_filter);
    card->body()->addLayout(buttonRow({m_removeFilter, m_setFilter}));
    card->body()->addStretch(1);
    return card;
}

void FormulasPanel::showColumns() {
    m_column->clear();
    if (m_table.source())
        m_column->addItems(m_table.source()->data->outline().columns);
    m_column->setCurrentIndex(-1);
    m_formula->setText({});
    m_filter->setText(m_storedFilter = {});
    showInspection({});
}

void FormulasPanel::showRequest() {
    const Schema& schema = m_table.request().schema;
    const QSignalBlocker quiet(m_formulas);
    m_formulas->clear();
    for (const ColumnSpec& spec : schema.columns) {
        if (!spec.formula.isEmpty())
            (new QListWidgetItem(spec.name.simplified() + " = " + spec.formula.simplified(),
                                 m_formulas))
                ->setData(Qt::UserRole, spec.name);
    }
    // A filter that is half typed outlasts changes to anything else.
    if (std::exchange(m_storedFilter, schema.keep) != schema.keep)
        m_filter->setText(schema.keep);
    fitButtons();
}

void FormulasPanel::showInspection(const Inspection& inspection) {
    m_formula->showInspection(inspection);
    m_filter->showInspection(inspection);
}

void FormulasPanel::editFormula(const QString& column) {
    m_column->setCurrentText(column);
    m_formula->setText(m_table.request().schema.specOf(column).formula);
}

QString FormulasPanel::target() const {
    const QString text = m_column->currentText();
    return m_column->findText(text) >= 0 ? text : text.trimmed();
}

void FormulasPanel::fitButtons() {
    const Schema& schema = m_table.request().schema;
    const QString stored = schema.specOf(target()).formula;
    m_setFormula->setEnabled(m_formula->isValid() && !target().isEmpty() &&
                             m_formula->text() != stored);
    m_removeFormula->setEnabled(!stored.isEmpty());
    m_setFilter->setEnabled(m_filter->isValid() && m_filter->text() != schema.keep);
    m_removeFilter->setEnabled(!schema.keep.isEmpty());
}

void FormulasPanel::storeFormula(const QString& column, const QString& formula) {
    m_history.change(formula.isEmpty() ? tr("remove a formula") : tr("set a formula"),
                     [&](Request& to) {
                         ColumnSpec spec = to.schema.specOf(column);
                         spec.formula = formula;
                         if (formula.isEmpty() && !m_table.source()->data->columnNamed(column))
                             spec = {column};
                         putColumn(to.schema, spec);
                     });
}

void FormulasPanel::storeFilter(const QString& filter) {
    m_history.change(tr("change the filter"), [&](Request& to) { to.schema.keep = filter; });
}

} // namespace understudy
