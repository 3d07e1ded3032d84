#include "widgets/analysis_dialog.h"

#include "core/analyses/formula.h"
#include "widgets/notice.h"
#include "widgets/parts.h"

#include <QComboBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QPushButton>

namespace understudy {

AnalysisDialog::AnalysisDialog(QStringList columns, QWidget* parent)
    : QDialog(parent),
      m_columns(std::move(columns)),
      m_form(new QFormLayout),
      m_family(new QComboBox),
      m_outcome(new QComboBox),
      m_time(new QComboBox),
      m_predictors(new QListWidget),
      m_formula(new QLineEdit),
      m_fault(new Notice),
      m_add(primaryButton(tr("&Add"))) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(tr("Name an analysis"));
    m_family->setObjectName("family");
    m_outcome->setObjectName("outcome");
    m_time->setObjectName("time");
    m_predictors->setObjectName("predictors");
    m_formula->setObjectName("formula");
    m_add->setObjectName("addFormula");
    m_add->setDefault(true);
    const QStringList titles{
        tr("Linear regression, for a number"), tr("Logistic regression, for yes or no"),
        tr("Poisson regression, for a count"), tr("Cox regression, for the time to an event"),
        tr("Means or rates by group")};
    for (qsizetype i = 0; i < titles.size(); ++i)
        m_family->addItem(titles[i], analyses::familyNames()[i]);
    for (QComboBox* box : {m_outcome, m_time}) {
        box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        for (const QString& column : m_columns)
            box->addItem(column, column);
    }
    for (const QString& column : m_columns)
        (new QListWidgetItem(column, m_predictors))->setCheckState(Qt::Unchecked);

    m_form->addRow(tr("&Kind"), m_family);
    m_form->addRow(tr("&Time"), m_time);
    m_form->addRow(tr("&Outcome"), m_outcome);
    m_form->addRow(tr("&Predictors"), m_predictors);
    m_form->addRow(tr("&Formula"), m_formula);
    QPushButton* cancel = namedButton(tr("Cancel"), "cancelFormula");
    auto* layout = new QVBoxLayout(this);
    layout->addLayout(m_form, 1);
    layout->addWidget(hintLabel(tr("You can edit the formula: a * b adds an interaction, C(code) "
                                   "takes numbers as categories, and log(x) or x >= 65 are terms "
                                   "too.")));
    layout->addWidget(m_fault);
    layout->addLayout(buttonRow({cancel, m_add}));
    resize(560, 520);

    for (const QComboBox* box : {m_family, m_outcome, m_time})
        connect(box, &QComboBox::currentIndexChanged, this, &AnalysisDialog::writeFormula);
    connect(m_predictors, &QListWidget::itemChanged, this, &AnalysisDialog::writeFormula);
    connect(m_formula, &QLineEdit::textChanged, this, &AnalysisDialog::checkFormula);
    connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
    connect(m_add, &QPushButton::clicked, this, [this] {
        emit chosen(m_formula->text().trimmed());
        accept();
    });
    writeFormula();
}

void AnalysisDialog::writeFormula() {
    const bool isCox =
        static_cast<analyses::Family>(m_family->currentIndex()) == analyses::Family::Cox;
    m_form->setRowVisible(m_time, isCox);
    QStringList outcomes{m_outcome->currentText()};
    if (isCox)
        outcomes.prepend(m_time->currentText());
    QStringList terms;
    for (int row = 0; row < m_predictors->count(); ++row) {
        QListWidgetItem* item = m_predictors->item(row);
        item->setHidden(outcomes.contains(item->text()));
        if (item->checkState() == Qt::Checked && !item->isHidden())
            terms << nameInExpression(item->text());
    }
    std::ranges::transform(outcomes, outcomes.begin(), nameInExpression);
    m_formula->setText(m_family->currentData().toString() + ": " + outcomes.join(", ") + " ~ " +
                       (terms.isEmpty() ? "1" : terms.join(" + ")));
}

void AnalysisDialog::checkFormula() {
    m_fault->clear();
    try {
        (void)analyses::parseFormula(m_formula->text(), m_columns);
    } catch (const Error& error) {
        m_fault->setError(error);
    }
    m_add->setEnabled(m_fault->text().isEmpty());
}

} // namespace understudy
