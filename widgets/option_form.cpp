#include "widgets/option_form.h"

#include "core/base/phrase.h"
#include "widgets/parts.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QHBoxLayout>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QMenu>
#include <QPushButton>

namespace understudy {

OptionForm::OptionForm(QWidget* parent) : QWidget(parent), m_form(new QFormLayout(this)) {
    m_form->setContentsMargins({});
    m_form->setVerticalSpacing(3);
}

void OptionForm::setOptions(const std::vector<OptionSpec>& specs, const OptionValues& values,
                            const QStringList& columns) {
    while (m_form->rowCount() > 0)
        m_form->removeRow(0);
    m_values.clear();
    for (const OptionSpec& spec : specs) {
        const auto given = values.find(spec.name);
        const QString value = given == values.end() ? spec.defaultValue : given->second;
        if (value != spec.defaultValue)
            m_values[spec.name] = value;
        QWidget* editor = makeEditor(spec, value, columns);
        editor->setObjectName(spec.name);
        editor->setAccessibleName(spec.title);
        editor->setAccessibleDescription(spec.help);
        QLabel* title = plainLabel(spec.title);
        title->setWordWrap(false);
        title->setMinimumWidth(0);
        QLabel* help = hintLabel(spec.help);
        help->setContentsMargins(0, 0, 0, 6);
        m_form->addRow(title, editor);
        m_form->addRow(help);
    }
}

QWidget* OptionForm::makeEditor(const OptionSpec& spec, const QString& value,
                                const QStringList& columns) {
    const auto keep = [this, spec](const QString& text) { store(spec, text); };
    if (spec.type == OptionSpec::Type::Columns)
        return makeColumnList(spec, value, columns);
    if (spec.type == OptionSpec::Type::Path)
        return makePathEditor(spec, value);
    if (spec.type == OptionSpec::Type::Flag) {
        auto* box = new QCheckBox;
        box->setChecked(value == "true");
        connect(box, &QCheckBox::toggled, this, [keep](bool on) { keep(on ? "true" : "false"); });
        return box;
    }
    if (spec.type == OptionSpec::Type::Choice) {
        auto* box = new QComboBox;
        box->addItems(spec.choices);
        box->setCurrentText(value);
        connect(box, &QComboBox::currentTextChanged, this, keep);
        return box;
    }
    auto* edit = new QLineEdit(value == spec.defaultValue ? QString() : value);
    edit->setPlaceholderText(
        tr("%1  (%2 to %3)").arg(spec.defaultValue, readable(spec.min), readable(spec.max)));
    connect(edit, &QLineEdit::textChanged, this, [keep, spec](const QString& text) {
        keep(text.trimmed().isEmpty() ? spec.defaultValue : text.trimmed());
    });
    return edit;
}

QWidget* OptionForm::makeColumnList(const OptionSpec& spec, const QString& value,
                                    const QStringList& columns) {
    auto* list = new QListWidget;
    const QStringList chosen = splitNames(value);
    for (const QString& column : columns)
        (new QListWidgetItem(column, list))
            ->setCheckState(chosen.contains(column) ? Qt::Checked : Qt::Unchecked);
    list->setFixedHeight(fontMetrics().height() * 7);
    connect(list, &QListWidget::itemChanged, this, [this, spec, list] {
        QStringList names;
        for (int row = 0; row < list->count(); ++row) {
            if (list->item(row)->checkState() == Qt::Checked)
                names << list->item(row)->text();
        }
        store(spec, joinNames(names));
    });
    return list;
}

QWidget* OptionForm::makePathEditor(const OptionSpec& spec, const QString& value) {
    auto* edit = new QLineEdit(value);
    edit->setPlaceholderText(tr("None"));
    edit->setAccessibleName(spec.title);
    // Not on each key, since a path is read as soon as it is given.
    const auto keep = [this, spec, edit] { store(spec, edit->text().trimmed()); };
    connect(edit, &QLineEdit::editingFinished, this, keep);
    const auto take = [edit, keep](const QString& path) {
        if (path.isEmpty())
            return;
        edit->setText(path);
        keep();
    };
    auto* button = new QPushButton(tr("Choose  "));
    auto* menu = new QMenu(button);
    menu->addAction(tr("A &file…"), this,
                    [this, spec, take] { take(QFileDialog::getOpenFileName(this, spec.title)); });
    menu->addAction(tr("A f&older…"), this, [this, spec, take] {
        take(QFileDialog::getExistingDirectory(this, spec.title));
    });
    button->setMenu(menu);
    auto* row = new QWidget;
    row->setFocusProxy(edit);
    auto* layout = new QHBoxLayout(row);
    layout->setContentsMargins({});
    layout->addWidget(edit, 1);
    layout->addWidget(button);
    return row;
}

void OptionForm::store(const OptionSpec& spec, const QString& value) {
    if (value == spec.defaultValue)
        m_values.erase(spec.name);
    else
        m_values[spec.name] = value;
    emit edited();
}

} // namespace understudy
