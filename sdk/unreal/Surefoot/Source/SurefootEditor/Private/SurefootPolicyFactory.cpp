// NOT COMPILED AGAINST THE ENGINE. It is written for Unreal 5.3 and later, and may need small fixes.

#include "SurefootPolicyFactory.h"

#include "EditorFramework/AssetImportData.h"
#include "Misc/FeedbackContext.h"
#include "Misc/FileHelper.h"
#include "SurefootPolicy.h"
#include "UObject/Package.h"

namespace
{
	/** If the file cannot be used, the asset is as it was. */
	bool ImportInto(USurefootPolicy& Asset, const FString& Filename, FFeedbackContext& Feedback)
	{
		TArray<uint8> Bytes;
		FString Why = TEXT("it cannot be read");
		if (!FFileHelper::LoadFileToArray(Bytes, *Filename) || !Asset.SetFile(Bytes, Why))
		{
			Feedback.Logf(ELogVerbosity::Error, TEXT("%s: %s"), *Filename, *Why);
			return false;
		}
		Asset.AssetImportData->Update(Filename);
		Asset.MarkPackageDirty();
		return true;
	}
}

USurefootPolicyFactory::USurefootPolicyFactory()
{
	SupportedClass = USurefootPolicy::StaticClass();
	Formats.Add(TEXT("safetensors;Surefoot policy"));
	bCreateNew = false;
	bEditorImport = true;
}

UObject* USurefootPolicyFactory::FactoryCreateFile(UClass*, UObject* InParent, FName InName, EObjectFlags Flags, const FString& Filename,
	const TCHAR*, FFeedbackContext* Warn, bool& bOutOperationCanceled)
{
	bOutOperationCanceled = false;
	// The file is tried first, so that a bad one neither leaves an empty asset nor replaces a good one.
	if (!ImportInto(*NewObject<USurefootPolicy>(GetTransientPackage()), Filename, *Warn))
	{
		return nullptr;
	}
	USurefootPolicy* Asset = NewObject<USurefootPolicy>(InParent, InName, Flags);
	return ImportInto(*Asset, Filename, *Warn) ? Asset : nullptr;
}

bool USurefootPolicyFactory::CanReimport(UObject* Obj, TArray<FString>& OutFilenames)
{
	const USurefootPolicy* Asset = Cast<USurefootPolicy>(Obj);
	if (!Asset || !Asset->AssetImportData)
	{
		return false;
	}
	Asset->AssetImportData->ExtractFilenames(OutFilenames);
	return true;
}

void USurefootPolicyFactory::SetReimportPaths(UObject* Obj, const TArray<FString>& NewReimportPaths)
{
	USurefootPolicy* Asset = Cast<USurefootPolicy>(Obj);
	if (Asset && NewReimportPaths.Num() == 1)
	{
		Asset->AssetImportData->UpdateFilenameOnly(NewReimportPaths[0]);
	}
}

EReimportResult::Type USurefootPolicyFactory::Reimport(UObject* Obj)
{
	USurefootPolicy* Asset = Cast<USurefootPolicy>(Obj);
	const bool bImported = Asset && ImportInto(*Asset, Asset->AssetImportData->GetFirstFilename(), *GWarn);
	return bImported ? EReimportResult::Succeeded : EReimportResult::Failed;
}
