// NOT COMPILED AGAINST THE ENGINE. It is written for Unreal 5.3 and later, and may need small fixes.

#pragma once

#include "CoreMinimal.h"
#include "Misc/EngineVersionComparison.h"
#include "Templates/PimplPtr.h"
#include "UObject/Object.h"
#include "SurefootPolicy.generated.h"

class UAssetImportData;

namespace Surefoot
{
	class Policy;
}

/** A trained policy. Import a run's policy.safetensors to make one. All the agents that use it share its weights. */
UCLASS(BlueprintType)
class SUREFOOT_API USurefootPolicy : public UObject
{
	GENERATED_BODY()

public:
	/** What it observes and does, and how often. */
	UPROPERTY(VisibleAnywhere, BlueprintReadOnly, Category = "Surefoot", meta = (MultiLine = true))
	FString Summary;

#if WITH_EDITORONLY_DATA
	UPROPERTY(VisibleAnywhere, Instanced, Category = "Import Settings")
	TObjectPtr<UAssetImportData> AssetImportData;
#endif

	/** Takes the bytes of a policy.safetensors. If they cannot be used, it says why, and the asset is as it was. */
	bool SetFile(const TArray<uint8>& NewFile, FString& OutError);

	/** It holds no weights if the file cannot be used, and the log then says why. */
	const Surefoot::Policy& GetRuntime();

	virtual void PostInitProperties() override;
#if UE_VERSION_OLDER_THAN(5, 4, 0)
	virtual void GetAssetRegistryTags(TArray<FAssetRegistryTag>& OutTags) const override;
#else
	virtual void GetAssetRegistryTags(FAssetRegistryTagsContext Context) const override;
#endif

private:
	/** The file as it was imported. It is cooked with the asset. */
	UPROPERTY()
	TArray<uint8> File;

	TPimplPtr<Surefoot::Policy> Runtime;
};
