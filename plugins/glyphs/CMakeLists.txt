find_package(Freetype REQUIRED)
find_package(Fontconfig REQUIRED)
understudy_plugin(glyphs OpenCV::core OpenCV::imgproc Freetype::Freetype Fontconfig::Fontconfig)
