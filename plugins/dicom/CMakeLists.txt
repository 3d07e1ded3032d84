understudy_plugin(dicom)
