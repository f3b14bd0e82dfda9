package sqldb

import (
	"fmt"
	"os"

	"golang.org/x/sys/windows"
)

// identifyFolder returns text that differs for a copy of a folder, but not if that is renamed or mounted elsewhere.
func identifyFolder(path string) (string, error) {
	folder, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer folder.Close()
	var info windows.ByHandleFileInformation
	err = windows.GetFileInformationByHandle(windows.Handle(folder.Fd()), &info)
	return fmt.Sprint("file ", info.VolumeSerialNumber, info.FileIndexHigh, info.FileIndexLow), err
}
