// The dialog of encoders and the presets, through the window.

#include "app/gui/generate/encoder_dialog.h"
#include "core/encoders/pretrained/code_cache.h"
#include "core/encoders/pretrained/model_host.h"
#include "tests/app/gui/window_driver.h"

#include <QComboBox>
#include <QPushButton>
#include <QTreeWidget>

using namespace understudy;
using namespace understudy::testing;

class EncoderDialogTest : public QObject {
    Q_OBJECT

private slots:
    void aPresetSetsItsOptionsAndFollowsThem() {
        WindowDriver user;
        user.open("practice:clusters");
        user.session().setRequest({.method = "mixture"});
        user.go("generate");
        emit user.find<QComboBox>("preset")->activated(1);
        user.settle();
        QCOMPARE(user.session().request().options.at("vote-threshold"), "6");
        QCOMPARE(user.find<QComboBox>("covariance")->currentText(), "diagonal");
        QCOMPARE(user.find<QComboBox>("preset")->currentText(), "paper");
        user.find<QComboBox>("covariance")->setCurrentText("full");
        user.settle();
        QCOMPARE(user.find<QComboBox>("preset")->currentIndex(), 0);
    }

    void anAddedEncoderIsOfferedUntilItIsRemoved() {
        if (errorOf([] { modelHost(); }))
            QSKIP("ONNX Runtime is not installed.");
        WindowDriver user;
        qputenv("HF_ENDPOINT", QUrl::fromLocalFile(user.scratch.path("no-hub")).toEncoded());
        user.open("practice:digits");
        user.go("generate");
        auto* dialog = new EncoderDialog(user.session(), &user.window);
        dialog->open();
        const auto press = [&](const char* button, const QString& row = "dct") {
            auto* list = dialog->findChild<QTreeWidget*>();
            list->setCurrentItem(list->findItems(row, Qt::MatchExactly).value(0));
            user.click(dialog->findChild<QPushButton*>(button));
            return dialog->findChild<Notice*>()->text();
        };
        const QString name = "tiny-autoencoder";
        const auto offered = [&] { return user.find<QComboBox>("encoder")->findText(name) >= 0; };
        VERIFY_CONTAINS(press("fetchEncoder", "dinov2-small"), "Cannot download");

        dialog->addFolder(fixture("formats/1/" + name));
        user.settle();
        QVERIFY(offered());
        encodeAll(*findEncoder(name).open({4, 4, 1}), Grid<std::uint8_t>(1, 16));
        QVERIFY(codeCacheBytes() > 0);
        press("clearCache");
        QCOMPARE(codeCacheBytes(), 0);
        user.answer(true, [&] { press("removeEncoder", name); });
        QVERIFY(!offered());
    }
};

QTEST_MAIN(EncoderDialogTest)
#include "tst_encoder_dialog.moc"
