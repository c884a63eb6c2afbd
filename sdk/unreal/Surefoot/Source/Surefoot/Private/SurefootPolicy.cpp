// NOT COMPILED AGAINST THE ENGINE. It is written for Unreal 5.3 and later, and may need small fixes.

#include "SurefootPolicy.h"

#include "EditorFramework/AssetImportData.h"
#include "SurefootConversions.h"
#if !UE_VERSION_OLDER_THAN(5, 4, 0)
#include "UObject/AssetRegistryTagsContext.h"
#endif

bool USurefootPolicy::SetFile(const TArray<uint8>& NewFile, FString& OutError)
{
	Surefoot::Policy Loaded;
	if (const Surefoot::Error Failure = Loaded.load(NewFile.GetData(), static_cast<size_t>(NewFile.Num())))
	{
		OutError = FromUtf8(Failure.message);
		return false;
	}
	File = NewFile;
	Summary = FromUtf8(Loaded.describe());
	Runtime = MakePimpl<Surefoot::Policy>(Loaded);
	return true;
}

const Surefoot::Policy& USurefootPolicy::GetRuntime()
{
	if (!Runtime)
	{
		Runtime = MakePimpl<Surefoot::Policy>();
		if (const Surefoot::Error Failure = Runtime->load(File.GetData(), static_cast<size_t>(File.Num())))
		{
			UE_LOG(LogSurefoot, Error, TEXT("%s: %s"), *GetPathName(), *FromUtf8(Failure.message));
		}
	}
	return *Runtime;
}

void USurefootPolicy::PostInitProperties()
{
#if WITH_EDITORONLY_DATA
	if (!HasAnyFlags(RF_ClassDefaultObject))
	{
		AssetImportData = NewObject<UAssetImportData>(this, TEXT("AssetImportData"));
	}
#endif
	Super::PostInitProperties();
}

// The content browser finds the file to reimport by this tag.
#if UE_VERSION_OLDER_THAN(5, 4, 0)
void USurefootPolicy::GetAssetRegistryTags(TArray<FAssetRegistryTag>& OutTags) const
{
#if WITH_EDITORONLY_DATA
	if (AssetImportData)
	{
		OutTags.Add(FAssetRegistryTag(SourceFileTagName(), AssetImportData->GetSourceData().ToJson(), FAssetRegistryTag::TT_Hidden));
	}
#endif
	Super::GetAssetRegistryTags(OutTags);
}
#else
void USurefootPolicy::GetAssetRegistryTags(FAssetRegistryTagsContext Context) const
{
#if WITH_EDITORONLY_DATA
	if (AssetImportData)
	{
		Context.AddTag(FAssetRegistryTag(SourceFileTagName(), AssetImportData->GetSourceData().ToJson(), FAssetRegistryTag::TT_Hidden));
	}
#endif
	Super::GetAssetRegistryTags(Context);
}
#endif
